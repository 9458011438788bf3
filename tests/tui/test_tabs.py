"""A run's tabs, with few systems and with many."""

import re

from support import spelling_files
from support.app import drive, field_of

from runtally.evaluators.rover import EVALUATOR as ROVER
from runtally.evaluators.ud import EVALUATOR as UD


def test_two_keys_show_the_best_of_25_and_where_it_loses_most_to_the_second(bench):
    bench.run("spelling", **field_of(25))

    async def journey(user):
        await user.sees("team1 95.00%")
        await user.do("enter", "25 systems", "›○ 1 team1 95.00%", "○ 2 team2", "86.3 to 98.3")
        await user.do(
            "d", "team2 → team1", "team1's largest losses first", "›k40", "team1 wrote wxxxx"
        )
        await user.do("O", "team1's largest gains first", "›k2 ")

        # A choice of systems, and of a metric, holds across the tabs.
        await user.do("S j j space G space", "● 25 team25", "● chosen")
        await user.do("m j enter", "System likeness")
        await user.do("C", "Text team3 team25", "worst likeness first", "›k4 words")
        await user.do("o o", "where team25 loses most likeness to team3", "›k9 words")
        await user.do("v", "Group team3 team25")
        await user.do("d", "team3 → team25: likeness", "›k9 words")
        await user.do("p", "[x] team3")
        await user.do("space enter", "team3 → team25", "team3 → team1")

    drive(bench, journey)


def test_a_row_leads_to_a_part_of_another_tab_and_esc_leads_back(bench):
    bench.run("spelling", **field_of(2))

    async def journey(user):
        await user.sees("finished")
        await user.do("enter right_square_bracket", "[Groups]", "›neg 8/12 66.67% 10/12 83.33%")
        await user.do("b", "[Errors]", "Wrong letters", "· neg")
        await user.do("enter", "[Cases]", "4 cases")
        await user.do("escape", "[Errors]", "· neg")
        await user.do("escape j enter", "[Cases]", "48 cases · rest", "›k40")
        await user.do("z", "team1 wrote wxxxx", without=["48 cases"])
        await user.do("escape", "48 cases")
        await user.do("C", "60 cases")
        await user.do("i", "[Info]", "Provenance")
        await user.do("G", "runtally run spelling team2.tsv team1.tsv --gold gold.tsv")
        await user.pilot.click("Trail", offset=(user.text.index("Cases"), 0))
        await user.sees("[Cases]")
        await user.do("escape", "[Scores]")
        await user.do("escape", "1 run")

    drive(bench, journey)


def test_the_detail_is_under_a_narrow_list_and_beside_a_wide_one(bench):
    bench.run("spelling", **spelling_files(one={"a": "appel"}))

    def row_of(user, words):
        return next(n for n, line in enumerate(user.text.split("\n")) if words in line)

    async def journey(user):
        await user.sees("finished")
        await user.do("enter enter", "one wrote appel")
        assert row_of(user, "one wrote appel") > row_of(user, "awl")
        await user.pilot.resize_terminal(130, 24)
        await user.until(lambda: "appel" in user.text.split("\n")[2])
        assert row_of(user, "one wrote appel") == row_of(user, "Text")

    drive(bench, journey)


def test_a_table_that_is_too_wide_cuts_no_name_and_scrolls_to_the_rest(bench):
    bench.run("spelling", **field_of(12))

    async def journey(user):
        await user.sees("finished")
        await user.do("enter p a enter v", "Group team1 team2")
        assert re.fullmatch(r"│›neg( +\d+/12 [\d.]+%){4} +│", user.text.split("\n")[3])
        await user.do("right " * 7, "team11 team12")

    drive(bench, journey)


def test_a_diff_does_not_head_its_gains_as_losses(bench):
    bench.run("spelling", **spelling_files(one={"a": "appel"}, two={}))

    async def journey(user):
        await user.sees("finished")
        await user.do("enter d", "one → two", "two has no losses here", without=["largest"])
        await user.do("O", "two's largest gains first")

    drive(bench, journey)


def test_errors_pass_over_a_system_that_has_no_rows(bench):
    bench.run("rover", **ROVER.demos[0])

    async def journey(user):
        await user.sees("finished")
        await user.do("enter j space", "● 2 rover")
        await user.do(
            "g space b", "[Errors]", "neuronal: agreement with each", without=["Nothing here"]
        )
        await user.do("s", "rover: agreement with each", "Nothing here")

    drive(bench, journey)


def test_a_case_of_a_diff_opens_on_its_words_and_not_on_the_stored_columns(bench):
    bench.run("ud", **UD.demos[0])

    async def journey(user):
        await user.sees("finished")
        await user.do("enter d", "first ·")
        await user.do("enter", "h History", "Gold tree", "changed In")
        assert user.text.index("Gold tree") < user.text.index("changed")

    drive(bench, journey, size=(100, 70))


def test_opening_a_system_lists_its_own_worst_cases_first(bench):
    bench.run("spelling", **spelling_files(one={"a": "x"}, two={"c": "x", "d": "x"}))

    async def journey(user):
        await user.sees("finished")
        await user.do("enter G enter", "two's worst first", "›c ")
        await user.do("escape g enter", "one's worst first", "›a ")
        await user.do("o o o", "cases · worst first")

    drive(bench, journey)
