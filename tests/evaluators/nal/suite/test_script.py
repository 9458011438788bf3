import pytest

from runtally import InputError
from runtally.evaluators.nal.suite.script import parse_script, script_title

CHECK = "''expect-contains: OUT <a --> b>."


def test_the_whole_language():
    text = """
        ' a comment
        '// a command that was commented out
        '' wait for it: so is this
        ''sleep: 200ms
        '''vol 100
        '/CYC 3
        '''NSE <a --> b>.
        '''REM nothing
        25
        ''await: IN <a --> b>.
        ''expect-cycle(10, 2): EXE (^go, {SELF})
        ''expect-cycle(10,1,0.1s): ANSWER (^go,a). %1.0% (^go)
        ''save-outputs: out.json
        ''terminate(if-no-user): why
        ''expect-contains: OUT
    """
    script = parse_script(text, "t.nal")
    assert [(line, type(action).__name__) for line, action in script.actions] == [
        *[(6, "Command"), (7, "Cycles"), (8, "Say"), (10, "Cycles"), (11, "Check")],
        *[(12, "Check"), (13, "Check"), (14, "SaveOutputs"), (15, "Terminate")],
    ]
    assert [str(check.expectation) for _, check in script.checks][1:] == [
        "EXE (^go,{SELF})",
        "ANSWER (^go,a). %1.0% ^go",
    ]
    assert script.most_cycles == 48
    assert script.warnings == ["t.nal:16: never checked: the test ends before this line"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("''expect-cylce(10,1): OUT a.", "Did you mean 'expect-cycle'"),
        ("'' expect-cycle(10,1): OUT a.", "neither a directive"),
        ("'' expect cycle(10,1): OUT a.", "neither a directive"),
        ("''''expect-cycle(10,1): OUT a.", "neither a directive"),
        ("''-expect: OUT a.", "neither a directive"),
        ("'''expect-cycle(10,1): OUT a.", "two quotes"),
        ("''expect-cycle(10): OUT a.", "malformed"),
        ("''expect-cycle(10,0): OUT a.", "at least 1"),
        ("''expect-cycle(10,1) OUT a.", "malformed"),
        ("''expect-contains:", "malformed"),
        ("''expect-contains: OUTT a.", "Did you mean 'OUT'"),
        ("''expect-contains: OUT <a --> b>", "bad expectation"),
        ("‘’expect-contains: OUT a.", "wrong kind of quote"),
        ("''sleep: soon", "malformed sleep"),
        ("'''VOLL 100", "Did you mean 'VOL'"),
        ("'''VOL 101", "0 to 100"),
        ("<a --> b.", "bad Narsese: expected '>'"),
        ("// a comment", "begins with '"),
        ("9" * 5000, "not a number of cycles"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=rf"^t\.nal:2: .*{message}"):
        parse_script(f"{CHECK}\n{line}", "t.nal")


@pytest.mark.parametrize("text", ["", "<a --> b>.\n5", f"''terminate\n{CHECK}", f"' {CHECK}"])
def test_a_test_must_check_something(text):
    with pytest.raises(InputError, match=r"t\.nal:\d: the test checks nothing"):
        parse_script(text, "t.nal")


def test_titles():
    assert script_title("' file: 1.nal\n' Revision 修正\n' more\n<a --> b>.") == "Revision 修正"
    assert script_title("' words\n' rule: deduction") == "deduction"
    assert script_title("<a --> b>.\n' too late") == ""
