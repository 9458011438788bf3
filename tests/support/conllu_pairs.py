"""CoNLL-U for tests: written briefly, or generated at random."""

from itertools import pairwise

from runtally.evaluators.ud import score
from support import write

TAGS = ["NOUN", "VERB", "ADJ", "ADP", "DET"]
LABELS = ["nsubj", "nsubj:pass", "obj", "amod", "case", "det", "cc", "aux:pass", "punct", "ROOT"]
FEATS = ["_", "Case=Nom", "Case=Nom|Number=Sing", "Number=Sing|Case=Nom", "Case=Acc|Variant=Short"]
EDGES = ["obl", "obl:in", "obl:on", "conj:and>obl:in", "conj>obl"]


def conllu(*sentences):
    """Each line is `ID FORM LEMMA UPOS FEATS HEAD DEPREL`, and missing columns are `_`."""
    text = ""
    for sentence in sentences:
        for line in sentence.strip().split("\n"):
            cells = [*line.split(), *"_______"]
            text += "\t".join([*cells[:4], "_", *cells[4:7], "_", "_"]) + "\n"
        text += "\n"
    return text


def score_texts(gold, system, **options):
    return score(write("gold.conllu", gold), write("system.conllu", system), **options)


def counts(scores, name):
    return tuple(scores.metrics[name].counts.values())


def random_pair(chance, length):
    """Two analyses of one text. So few letters make the alignment meet many equal forms."""
    text = "".join(chance.choices("aAbж", k=length))
    disorder = chance.choice([0, 0.05, 0.4])
    cuts = {at for at in range(1, length) if chance.random() < 0.55}
    ends = {at for at in cuts if chance.random() < 0.2}

    def moved(places):
        return {at for at in range(1, length) if (at in places) != (chance.random() < disorder / 2)}

    seed = chance.random()
    gold = _analysis(text, cuts, ends, type(chance), seed, lambda: None)
    other_cuts = moved(cuts)
    other_ends = moved(ends) & other_cuts if chance.random() < 0.5 else ends & other_cuts

    def slip():
        return chance.random() if chance.random() < max(disorder, 0.1) / 2 else None

    return gold, _analysis(text, other_cuts, other_ends, type(chance), seed, slip)


def _analysis(text, cuts, ends, random, seed, slip):
    """Choices depend on the place in the text, so two analyses agree unless one slips."""

    def pick(options, *place):
        return random(f"{seed} {place} {slip()}").choice(options)

    lines = []
    for first, last in pairwise([0, *sorted(ends), len(text)]):
        spans = pairwise([first, *sorted(at for at in cuts if first < at < last), last])
        tokens = []
        for start, end in spans:
            form, size = text[start:end], pick([1, 1, 1, 2, 3], start)
            inner = [pick(["a", "b", "B", "a b", form], start, n) for n in range(size)]
            spelt = pick([form, form, " ".join(form), "\u00a0".join(form)], start)
            tokens.append((start, spelt, inner if size > 1 else [spelt]))
        total, number = sum(len(words) for _, _, words in tokens), 0
        for start, form, words in tokens:
            if len(words) > 1:
                lines.append(f"{number + 1}-{number + len(words)}\t{form}" + "\t_" * 8)
            for index, word in enumerate(words):
                number += 1
                at = (start, index)
                head = max(number - pick([1, 1, 2, 3], at), 1) if number > 1 else 0
                heads = [0, head, head, min(number + 1, total), "1.1"]
                edges = [
                    f"{pick(heads, at, n)}:{pick(EDGES, at, n, 'edge')}"
                    for n in range(pick([0, 1, 2, 3], at, "deps"))
                ]
                cells = [number, word, pick(["_", "x", "y"], at, 1), pick(TAGS, at, 2)]
                cells += [pick("pq", at, 3), pick(FEATS, at, 4), head, pick(LABELS, at, 5)]
                lines.append("\t".join(map(str, [*cells, "|".join(edges) or "_", "_"])))
                if pick(range(12), at, "empty") == 0:
                    lines.append(f"{number}.1\tghost" + "\t_" * 6 + "\t1:obj\t_")
        lines.append("")
    return "\n".join(lines) + "\n"
