"""The pages that show things."""

from flask import Blueprint

blueprint = Blueprint("pages", __name__)
