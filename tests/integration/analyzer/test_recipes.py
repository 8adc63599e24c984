"""The SQL recipes of the manual run, and find something."""

import re

from harness.matrix import REPOSITORY


def test_every_recipe_has_an_answer(lab, python):
    source = """
        class Session:
            def __init__(self, number):
                self.history = [f"page {number}"]

        SESSIONS = [Session(number) for number in range(1000)]
        report()
    """
    snapshot = lab.dump(lab.start_source(python, source))
    manual = (REPOSITORY / "docs" / "schema.md").read_text()
    recipes = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(recipes) >= 5
    for recipe in recipes:
        assert lab.rows("sql", snapshot, recipe) == snapshot.rows(recipe) != []
