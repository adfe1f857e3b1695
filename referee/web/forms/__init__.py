"""The pages that change things."""

from flask import Blueprint

blueprint = Blueprint("forms", __name__)
