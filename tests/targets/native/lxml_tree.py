"""One tree gains nodes for which no Python object stays."""

from lxml import etree


def add_entries(parent, count):
    for number in range(count):
        etree.SubElement(parent, "entry", level="info").text = f"Request {number} was served."
    return parent


SITEMAP = add_entries(etree.Element("sitemap"), 25_000)
JOURNAL = etree.Element("journal")


def grow():
    for _ in range(10):
        etree.tostring(add_entries(etree.Element("status"), 500))
        add_entries(JOURNAL, 5000)


def drop():
    global JOURNAL
    del JOURNAL
