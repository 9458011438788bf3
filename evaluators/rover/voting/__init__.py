"""Building the reference from the voters' annotations and from people's decisions.

`vote.CorpusVote` leads the way. It hands each document to one of the `methods`, which implement
`interface.VoteMethod` and return `regions` with an outcome. Those that score each span share
`selection`, and `dawid_skene` is the model behind `crowd`. With one voter, `proposals` adds
rival readings.

The `decision_log` says which decisions stand, after `versions` and `alignment` have
carried them over edits of the text. A `document_state` lays those over the regions, which gives
the reference's entities, and `link_vote` then votes on the relations and events between them.
"""
