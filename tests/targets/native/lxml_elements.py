"""The title of each page is kept as an element, and so is the whole of its document."""

from lxml import etree

ROWS = "".join(f'<li id="n{number}"><a>Article {number}</a></li>' for number in range(2000))
PAGE = f"<html><title>News</title><ul>{ROWS}</ul></html>"
LAYOUTS = [etree.fromstring(PAGE) for _ in range(10)]
TITLES = []


def grow():
    for _ in range(22):
        assert len(etree.fromstring(PAGE).findall(".//a")) == 2000
        TITLES.append(etree.fromstring(PAGE).find("title"))


def drop():
    TITLES.clear()
