"""A heap on which the usual C, Cython, C++ and Rust extensions are in use."""

import django
import lxml.etree
import numpy
import pandas
import pyarrow
import pydantic
import sqlalchemy
import sqlalchemy.orm
from django.conf import settings
from django.template import Context, Template

from oracle import report_heap

settings.configure(
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()
TEMPLATE = Template("{% for item in items %}{{ item|upper }}{% endfor %}")
PAGE = TEMPLATE.render(Context({"items": ["a", "b"]}))


class Order(pydantic.BaseModel):
    number: int
    tags: list


class Base(sqlalchemy.orm.DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customer"
    id = sqlalchemy.Column(sqlalchemy.Integer, primary_key=True)
    name = sqlalchemy.Column(sqlalchemy.String)


ENGINE = sqlalchemy.create_engine("sqlite://")
Base.metadata.create_all(ENGINE)
SESSION = sqlalchemy.orm.Session(ENGINE)
SESSION.add_all(Customer(name=f"customer {number}") for number in range(500))
SESSION.commit()
CUSTOMERS = SESSION.query(Customer).all()

ORDERS = [Order(number=number, tags=[f"tag {number}"]) for number in range(700)]
FRAME = pandas.DataFrame({"group": numpy.arange(5000) % 7, "value": numpy.linspace(0, 1, 5000)})
MEANS = FRAME.groupby("group").mean()
TABLE = pyarrow.table({"number": list(range(5000))})
SLICES = [TABLE.slice(start, 10) for start in range(50)]
TREE = lxml.etree.fromstring("<a>" + "<b c='d'>text</b>" * 300 + "</a>")
ELEMENTS = list(TREE)

report_heap(
    counts={
        "__main__.Order": len(ORDERS),
        "__main__.Customer": len(CUSTOMERS),
        "lxml.etree._Element": len(ELEMENTS) + 1,
    }
)
