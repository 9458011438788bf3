from support.app import drive


def test_from_the_matrix_to_the_worst_case_and_to_a_split_by_filling(bench):
    bench.run(
        "checklist", suite="sentiment", model=["vader", "textblob"], only=["robustness", "SRL"]
    )
    worst = next(bench.cases("1:vader", group="typos", worst_first=True)).case

    async def journey(app):
        await app.sees("checklist ✓ finished")
        await app.do("enter", "lower is better", "Robustness 7.5% [3-15]", "95% interval")
        await app.do("enter", "[Tests]", "typos INV 7/40 17.5%", "A question answered", "own-view")
        await app.do("slash r o b u s t enter", "vader's worst case", without=["own-view"])
        await app.do("enter", "[Cases]", "40 cases · typos", worst.key)
        await app.do("enter", "Expected: no change of prediction", "[-worst-]{+owrst+}")
        await app.do("escape escape escape", "[Tests]", "own-view")
        await app.do("g b", "[Errors]", "by thing", "question-then-no")
        await app.do("enter", "[Cases]", "question-then-no:")

    drive(bench, journey)


def test_opening_the_worst_model_leads_to_its_own_failures(bench):
    only = ["negated-negative", "present-over-past", "own-view"]
    bench.run("checklist", suite="sentiment", model=["vader", "textblob"], only=only)

    async def journey(app):
        await app.sees("checklist ✓ finished")
        await app.do("enter G", "› 2 textblob")
        await app.do("enter", "textblob's worst first", "›own-view", "textblob's worst case")
        assert "vader:" not in app.text
        assert app.text.index("present-over-past") < app.text.index("negated-negative")
        await app.do("right_square_bracket " * 2, "textblob: What each test's failures share")
        # The list has no room for a template, so the detail gives it whole.
        await app.do("slash t e m p l a t e enter", "{template} =", "cases ─")
        assert app.app.screen.table.current.key in " ".join(app.text.replace("│", "").split())

    drive(bench, journey)
