from support.app import drive


def test_from_the_matrix_to_the_worst_case_and_to_a_split_by_filling(bench):
    bench.run(
        "checklist", suite="sentiment", model=["vader", "textblob"], only=["robustness", "SRL"]
    )
    worst = next(bench.cases(1, group="typos", worst_first=True)).case

    async def journey(app):
        await app.sees("checklist ✓ finished")
        await app.do("enter", "lower is better", "Robustness 7.5% [3-15]", "95% interval")
        await app.do("enter", "[Tests]", "typos INV 7/40 17.5%", "A link or a handle", "own-view")
        await app.do("slash r o b u s t enter down", "Its worst case", without=["own-view"])
        await app.do("enter", "[Cases]", "40 cases · typos", worst.key)
        await app.do("enter", "Expected: no change of prediction", "[-worst-]{+owrst+}")
        await app.do("escape escape escape", "[Tests]", "own-view")
        await app.do("G b", "[Errors]", "by thing", "question-then-no")
        await app.do("enter", "[Cases]", "question-then-no:")

    drive(bench, journey)
