"""Compares a system's treebank with the gold's, and gives the counts for each gold sentence.

`multiword` first restores multiword-token lines that a system dropped. `comparison` is then the
way in. It checks that both files spell the same text (`same_text`), cuts them into stretches of
sentences, and scores each stretch in three ways:

- `conll18`: UD's metrics, on the words that `alignment` pairs.
- `agreement`: AgreementScore, on the arcs that `agreement_rules` describe.
- `grameval`: GramEval 2020's metrics, line by line.

`metrics` defines each published figure in terms of those counts.
"""
