"""An SQLAlchemy session that is added to and never flushed."""

import sqlalchemy
from sqlalchemy import orm


class Base(orm.DeclarativeBase):
    pass


class Attachment(Base):
    __tablename__ = "attachment"
    id = orm.mapped_column(sqlalchemy.Integer, primary_key=True)
    content = orm.mapped_column(sqlalchemy.LargeBinary)


SESSION = orm.Session(sqlalchemy.create_engine("sqlite://"))


def serve(request):
    SESSION.add(Attachment(content=bytes(20_000 + request)))
