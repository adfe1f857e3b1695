"""What all tables share."""

from datetime import datetime

from sqlalchemy import Double, MetaData, Text
from sqlalchemy.orm import DeclarativeBase

from referee.store.columns import Moment


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text, float: Double, datetime: Moment}  # noqa: RUF012
