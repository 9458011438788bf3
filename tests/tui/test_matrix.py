from support.app import drive


def test_from_the_matrix_to_the_worst_case_and_to_a_split_by_filling(bench):
    bench.run(
        "checklist", suite="sentiment", model=["vader", "textblob"], only=["robustness", "SRL"]
    )
    worst = next(bench.cases(1, group="typos", worst_first=True)).case

    async def journey(app):
        await app.sees("checklist ✓ finished")
        await app.press("enter")
        await app.sees("fail_rate System", "Robustness vader 7.5% [3-15]", "95% interval")
        await app.press("enter")
        await app.sees("typos INV 7/40 17.5%", "A link or a handle", without=["own-view"])
        await app.press("down", "enter")
        await app.sees(f"›{worst.key}")
        await app.press("enter")
        await app.sees(
            "Expected: no change of prediction", "[-worst-]{+owrst+}", "✗ vader: negative"
        )
        await app.press("escape", "escape", "escape", "v")
        await app.sees("All tests")
        await app.press("G", "b")
        await app.sees("vader: fail_rate by thing")
        await app.press("enter")
        await app.sees("question-then-no:")

    drive(bench, journey)
