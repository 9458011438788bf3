import pytest

from runtally.evaluators.nal.narsese.parser import parse_sentence
from runtally.evaluators.nal.reasoners.dialect import Inexpressible, all_dialects

ONA, OLD, MIDDLE, NEW = (
    all_dialects()[name] for name in ("ona", "opennars-1.5.8", "opennars-3.0.4", "opennars-3.1.2")
)


@pytest.mark.parametrize(
    ("standard", "sent"),
    [
        ("$0.8;0.8;0.9$ <a {-] b>. %1;0.9%", "<{a} --> [b]>. %1;0.9%"),
        ("(&&,a,b,(--,c))?", "((a && b) && (! c))?"),
        ("<(\\,r,_,b) --> (/,r,{a,b},_)>.", "<(r \\1 b) --> (r /2 {a b})>."),
        ("(^go,{SELF},home)! :|:", "<({SELF} * home) --> ^go>! :|:"),
    ],
)
def test_input_is_translated_for_ona(standard, sent):
    assert ONA.format_input(parse_sentence(standard)) == sent


@pytest.mark.parametrize(
    ("dialect", "text", "reason"),
    [
        (ONA, "<a --> {b,c,d}>.", "third member"),
        (ONA, "<a =\\> b>.", "has no"),
        (ONA, "<a --> (/,r,_,b,c)>.", "two-place"),
        (ONA, f"<{'long' * 8} --> b>.", "cut"),
        (ONA, "{{{{{{a}}}}}}.", "too deeply"),
        (ONA, "(&/,a,+5,b).", "intervals"),
        (ONA, "a!", "eternal goals"),
        (ONA, "a. :/:", "takes no"),
        (OLD, "a. :|:", "no tenses"),
        (OLD, "a!", "no goals"),
        (OLD, "<a =/> b>.", "has no"),
        (MIDDLE, "a. :!5:", "drop the time"),
    ],
)
def test_what_a_dialect_would_change_is_inexpressible(dialect, text, reason):
    with pytest.raises(Inexpressible, match=reason):
        dialect.format_input(parse_sentence(text))


@pytest.mark.parametrize(
    ("dialect", "line", "kind", "content"),
    [
        (OLD, "OUT: <{x} --> y>. %0.50;0.60% {7 : 1;2} ", "OUT", "<{x} --> y>. %0.50;0.60%"),
        (NEW, "IN: <x =/> y>?  {3 : 2}  Interval is 3", "IN", "<x =/> y>?"),
        (MIDDLE, "Answer: x. :|: %1.00;0.90% {4|4 : (-12,3)} ", "ANSWER", "x. :|: %1.00;0.90%"),
        (MIDDLE, "EXE: $0.4;0.9;0.9$ ^go([{SELF}, (*,a,b)])=null", "EXE", "(^go,{SELF},(*,a,b))"),
        (OLD, "ERR: !!! INVALID INPUT: no", "ERROR", "None"),
        (NEW, " !!! INVALID INPUT: no", "ERROR", "None"),
        (
            ONA,
            "Revised: dt=2.000000 <(x * y) =/> z>. Priority=0.5 Stamp=[1,2]"
            " Truth: frequency=0.500000, confidence=0.250000",
            "OUT",
            "dt=2.000000 <(*,x,y) =/> z>. %0.500000;0.250000%",
        ),
        (ONA, "^go executed with args (({SELF} * a) * b)", "EXE", "(^go,{SELF},a,b)"),
    ],
)
def test_output_is_classified(dialect, line, kind, content):
    output = dialect.parse_output(line)
    assert (output.type, str(output.operation or output.sentence)) == (kind, content)


def test_a_refused_or_misread_input_is_noticed():
    sentence = parse_sentence("<a --> b>.")
    assert "refused" in MIDDLE.refusal_reason(
        sentence, [MIDDLE.parse_output("ERROR: parsing error")]
    )
    assert "read it as" in ONA.refusal_reason(sentence, [ONA.parse_output("Input: <a --> c>.")])
    assert ONA.refusal_reason(sentence, [ONA.parse_output("Input: <a --> b>.")]) is None
