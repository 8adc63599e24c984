"""Finding one's way in the HTML report: addresses, keys, the search, links, and a phone's width."""

import shlex

import pytest

from harness.formats import in_format_1
from harness.target import wait_until

pytest_plugins = ["harness.browser"]

PHONE = (390, 844)


def zoomed(page):
    """The path of the box that the graph is zoomed to, and the rest of its tooltip."""
    return page.run("return document.querySelector('#flame > :not(.above)').title").split("\n")


def wait_for_zoom(page, path):
    wait_until(lambda: zoomed(page)[0] == path, f"the graph is at {path}")


def detail(page):
    return page.texts("#flame-detail")[0]


def zoomed_box(page):
    return page.all("#flame > :not(.above)")[0]


def open_type(page, name):
    page.one("#type-filter").send_keys(name)
    (opener,) = [each for each in page.all(".opener") if each.text == name]
    opener.send_keys(" ")


def test_a_zoom_has_an_address_and_back_undoes_it(view, varied):
    page = view(varied[-1])
    start = page.driver.current_url
    page.one("#flame button", ".HEAVY").click()
    assert page.driver.current_url == start + "#zoom=__main__.HEAVY"
    page.one("#flame button", ".content").click()
    for move, path in (
        (page.driver.back, "__main__.HEAVY"),
        (page.driver.back, "All objects"),
        (page.driver.forward, "__main__.HEAVY"),
        (page.driver.forward, "__main__.HEAVY[*].content"),
    ):
        move()
        wait_for_zoom(page, path)
    page.driver.refresh()
    assert zoomed(page)[0] == "__main__.HEAVY[*].content"

    page.open(page.driver.current_url)
    assert zoomed(page)[0] == "__main__.HEAVY[*].content"
    assert page.is_in_view(zoomed_box(page))
    page.press("ESCAPE")
    assert zoomed(page)[0] == "__main__.HEAVY[*]"
    page.one("#reset").click()
    assert page.driver.current_url == start


def test_a_section_keeps_the_zoom_that_it_was_reached_with(view, varied):
    page = view(varied[-1])
    page.one("#flame button", ".HEAVY").click()
    page.one("#contents a", "Types").click()
    wait_until(lambda: page.run("return history.state && location.hash") == "#types", "it is there")
    page.settle()
    assert zoomed(page)[0] == "__main__.HEAVY"
    assert page.is_in_view(page.all("#types h2")[0])
    page.one("#findings .path", "__main__.MIXED").click()
    page.driver.back()
    wait_for_zoom(page, "__main__.HEAVY")


def test_every_box_has_an_address_of_its_own(view, varied):
    page = view(varied[-1])
    script = """
        const nodes = readHolders(JSON.parse(byId("data").textContent).holders);
        const addresses = new Addresses(nodes);
        const reached = node => addresses.find(new URL(addresses.of(node), location).hash).node;
        return [nodes.map(node => addresses.of(node)), nodes.filter(n => reached(n) !== n).length];
    """
    addresses, wrong = page.run(script)
    assert wrong == 0
    assert all(any(field in address for address in addresses) for field in ("&type=", "&n="))


def test_an_address_can_be_typed_and_a_wrong_one_says_so(view, varied):
    page = view(varied[-1])
    start = page.driver.current_url
    page.driver.get(start + "#zoom=__main__.MIXED[*]&type=bytearray")
    wait_for_zoom(page, "__main__.MIXED[*]")
    assert "of type bytearray" in detail(page)
    assert not page.one("#flame-missing").is_displayed()
    page.open(start + "#zoom=<img src=x>%zz")
    assert page.one("#flame-missing").text == "This report has no box for <img src=x>%zz."
    assert (zoomed(page)[0], page.all("img")) == ("All objects", [])


@pytest.mark.parametrize("where", ["#flame-detail", "#findings .title"])
def test_a_path_can_be_copied(lab, view, varied, where):
    page = view(varied[-1])
    page.one("#flame button", ".HEAVY").click()
    button = page.one(f"{where} .copy")
    button.click()
    wait_until(lambda: button.get_attribute("data-label") != "Copy", "it has been copied")
    page.one("#type-filter").click()
    page.press_with("CONTROL", "v")
    first = lab.rows("suspects", varied[-1])[0]["holder"]
    expected = "__main__.HEAVY" if where == "#flame-detail" else first
    wait_until(lambda: page.focused.get_attribute("value"), "it has been pasted")
    assert page.focused.get_attribute("value") == expected


def test_without_a_clipboard_the_path_is_selected(view, varied):
    page = view(varied[-1])
    page.run("delete Navigator.prototype.clipboard")  # as on a page that is served without TLS
    page.one("#flame button", ".HEAVY").click()
    page.one("#flame-detail .copy").click()
    assert page.run("return String(getSelection())") == "__main__.HEAVY"


def test_the_keys_work_after_a_search(view, varied):
    page = view(varied[-1])
    page.one("#footer")
    page.press("/", "heavy", "ENTER")
    assert zoomed(page)[0] == "__main__.HEAVY"
    assert page.is_in_view(zoomed_box(page))
    assert page.is_in_view(page.all("#flame-detail")[0])
    page.press("ARROW_DOWN")
    assert detail(page).startswith("__main__.HEAVY[*] ")
    page.press("ESCAPE")
    assert zoomed(page)[0] == "__main__"

    page.press("/", "plug.", "ESCAPE")
    assert (page.all("#flame .match"), page.texts("#matches")) == ([], [""])
    page.press("ESCAPE")
    assert zoomed(page)[0] != "__main__"


def test_enter_goes_to_each_match(view, varied):
    page = view(varied[-1])
    page.press("/", ".DATA bytes")
    assert "in 3 places" in page.texts("#matches")[0]
    paths = []
    for _ in range(4):
        page.press("ENTER")
        paths.append(zoomed(page)[0])
    assert sorted(paths[:3]) == ["plug.DATA", "plug.left.DATA", "plug.right.DATA"]
    assert paths[3] == paths[0]
    page.press_with("SHIFT", "ENTER")
    assert zoomed(page)[0] == paths[2]


def test_the_browsers_own_shortcuts_are_left_to_it(view, varied):
    page = view(varied[-1])
    page.one("#flame button", ".HEAVY").click()
    page.run("addEventListener('keydown', event => (window.taken = event.defaultPrevented))")
    page.press("ARROW_RIGHT")
    assert page.run("return taken") is True
    page.press_with("ALT", "ARROW_RIGHT")
    assert page.run("return taken") is False


def test_every_label_can_be_searched_for(view, varied):
    page = view(varied[-1])
    labels = set(filter(None, page.texts("#flame button")))
    assert any(label.startswith("plug.* ") for label in labels)
    assert any(" smaller " in label for label in labels)
    script = """
        return arguments[0].filter(label => {
            byId("search").value = label;
            byId("search").dispatchEvent(new Event("input"));
            return ![...document.querySelectorAll(".match")].some(box => box.textContent === label);
        });
    """
    assert page.run(script, sorted(labels)) == []


@pytest.mark.parametrize(
    ("typed", "path"),
    [(" PLUG.* ", "plug.*"), ("__main__.HEAVY[1].content", "__main__.HEAVY[*].content")],
)
def test_a_package_or_an_objects_path_can_be_searched_for(view, varied, typed, path):
    page = view(varied[-1])
    page.press("/", typed, "ENTER")
    assert zoomed(page)[0] == path


def test_native_bytes_count_in_the_search_and_in_the_growth_of_types(view, varied):
    page = view(varied[-1], "--base", varied[0])
    page.press("/", "HANDLES")
    query = "SELECT retained + native FROM holders WHERE path = '__main__.HANDLES'"
    assert page.size(page.texts("#matches")[0]) == varied[-1].value(query) > 12 << 20
    first = page.rows(".type-row")[0]
    assert (first["Type"], first["Growth"]) == ("ctypes.c_void_p", "+8.0 MiB")


def test_the_detail_line_follows_a_pointer_only_when_that_moves(view, varied):
    page = view(varied[-1])
    page.press("/", "HEAVY", "ENTER")
    script = "const {x, y} = arguments[0].getBoundingClientRect(); return [x + 20, y + 10]"
    x, y = page.run(script, page.all("#flame button")[0])
    page.point_at(x - 5, y)
    page.point_at(x, y)
    wait_until(lambda: detail(page).startswith("All objects"), "the pointer is followed")
    page.one("#findings .path", "__main__.MIXED").send_keys("\n")
    page.settle()
    wait_until(lambda: page.all("#flame button:hover"), "the browser sees the pointer on a box")
    assert detail(page).startswith("__main__.MIXED ")
    page.point_at(x + 5, y)
    wait_until(lambda: detail(page).startswith("All objects"), "the pointer is followed again")


def test_a_count_of_bytes_objects_is_not_a_size(view, varied):
    page = view(varied[-1])
    page.press("/", "MIXED[*] bytes", "ENTER")
    assert detail(page).startswith("__main__.MIXED[*] 30 objects of type bytes · retains 2.9 MiB")


def test_a_type_opens_to_the_holders_that_lead_in_the_sorted_column(view, varied):
    page = view(varied[-1], "--base", varied[0])
    open_type(page, "__main__.Box")
    page.one("#type-table th button", "Retained").click()
    query = "SELECT path, retained FROM holders WHERE type = '__main__.Box' ORDER BY 2 DESC"
    path, retained = varied[-1].tuples(query)[0]
    first = page.rows(".holder-row")[0]
    assert (first["Type"], page.size(first["Retained"])) == (path, retained)
    assert path == "__main__.HEAVY[*]"

    page.one("#type-table th button", "Objects").click()
    *holders, others = page.rows(".holder-row")
    assert [row["Objects"] for row in holders] == ["200"] * 8
    assert others["Objects"] == "402"

    for _ in range(2):
        page.one("#type-table th button", "Growth").click()
    first = page.rows(".holder-row")[0]
    assert (first["Type"], first["New objects"]) == ("__main__.EMPTIED[*]", "-150")


def test_a_type_without_a_holder_opens_to_the_command_that_finds_it(lab, view, varied):
    page = view(varied[-1])
    open_type(page, "__main__.Rare")
    (command,) = page.texts(".holder-row code")
    rows = lab.rows(*shlex.split(command)[1:], cwd=varied[-1].path.parent)
    assert [row["count"] for row in rows] == [1]
    assert "__main__.RARE" in rows[0].values()


@pytest.mark.parametrize("name", ["bytes", "bytearray"])
@pytest.mark.parametrize("form", [None, in_format_1], ids=["today", "format 1"])
def test_a_link_goes_to_its_own_type_where_holders_share_a_path(view, varied, name, form):
    snapshot = varied[["bytes", "bytearray"].index(name)]
    page = view(form(snapshot) if form else snapshot)
    open_type(page, name)
    page.one(".holder-row .path", "__main__.MIXED[*]").click()
    assert f"objects of type {name} ·" in detail(page)
    page.open(page.driver.current_url)
    assert f"objects of type {name} ·" in detail(page)


def test_names_in_the_headline_findings_and_threads_zoom(view, varied):
    page = view(varied[-1], "--base", varied[0])
    for where, text, path in (
        ("#verdict", "", "__main__.HANDLES"),
        ("#growth .part", ".buffer", "[*].buffer"),
        ("#growth .lines", "__main__.BY_ID", "__main__.BY_ID"),
        ("#growth .lines", "__main__.BY_AGE", "__main__.BY_AGE"),
        ("#growth .lines", "__main__.HANDLES", "__main__.HANDLES"),
        ("#threads", "backlog", ".<work>.backlog"),
        ("#threads", "__main__.MIXED", "__main__.MIXED"),
    ):
        page.one(f"{where} a", text).click()
        assert zoomed(page)[0].endswith(path)
        assert page.is_in_view(zoomed_box(page))
        page.one("#reset").click()


def test_parts_and_groups_of_threads_that_read_alike_lead_to_their_own_boxes(view, varied):
    page = view(varied[-1])
    parts = page.one("#findings li:has(.title a[href$=MIXED])").find_elements(
        "css selector", ".part a"
    )
    found = []
    for part in parts:
        part.send_keys("\n")
        found.append(zoomed(page)[1].split(" · ")[0])
    assert found == ["30 objects of type bytes", "10 objects of type bytearray"]

    groups = page.rows("#threads tbody tr")
    assert sorted(group["Threads"] for group in groups) == ["2", "3"]
    assert groups[0]["Holder"] == groups[1]["Holder"]
    for group, link in zip(groups, page.all("#threads tbody a"), strict=True):
        link.send_keys("\n")
        assert zoomed(page)[1].startswith(f"{group['Threads']} threads")


def test_on_a_phone_the_plot_can_be_read(view, varied):
    page = view(*varied)
    page.resize(*PHONE)
    page.one(".plot")
    labels = [label.rect for label in page.all(".plot text")]
    assert len(labels) >= 6
    assert all(label["height"] >= 11 for label in labels)
    assert all(0 <= label["x"] <= PHONE[0] - label["width"] for label in labels)
    names = page.all("#trend .legend .name")
    assert [name.text for name in names] == page.texts("#trend .title .name")
    assert len(names) == len(page.all(".plot polyline")) >= 4
    assert all(page.is_in_view(name) for name in names)
    names[0].click()
    assert zoomed(page)[0] == page.texts("#trend .legend .name")[0]


@pytest.mark.parametrize("width", [PHONE[0], 700, 1366])
def test_no_column_is_out_of_sight_and_no_figure_is_broken(view, varied, width):
    page = view(*varied, size=(width, PHONE[1]))
    page.one(".opener").click()
    page.run("document.querySelectorAll('details').forEach(details => (details.open = true))")
    wait_until(lambda: page.run("return document.body.scrollWidth <= innerWidth"), "it fits")
    page.settle()
    assert page.is_in_view(page.one("#type-table th[aria-sort] button"))
    assert page.is_in_view(page.one(".type-row .sorted"))
    assert bool(page.all("#types .stacked")) == (width < 1366)
    hidden = """
        const isOut = cell => cell.getBoundingClientRect().right
                              > cell.closest(".fitted").getBoundingClientRect().right + 1;
        return [...document.querySelectorAll("td, th")].filter(isOut).map(cell => cell.textContent);
    """
    assert page.run(hidden) == []

    # For each size in the text, on how many lines it is.
    lines = r"""
        const main = document.querySelector("main");
        const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
        const counts = [];
        for (let text; (text = texts.nextNode()); )
            for (const { index, 0: size } of text.data.matchAll(/[+-]?[\d.]+ [KMG]?i?B\b/g)) {
                const range = new Range();
                range.setStart(text, index);
                range.setEnd(text, index + size.length);
                counts.push(new Set([...range.getClientRects()].map(({ top }) => top)).size);
            }
        return counts;
    """
    counts = page.run(lines)
    assert len(counts) > 100
    assert max(counts) == 1
