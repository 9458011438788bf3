"""Building the reference from the voters' annotations and from people's decisions.

`vote.CorpusVote` leads the way. It cuts a document's `ballots` into blocks and trims their
`padding`. A `region_block` finds a block's `regions` and their `kinds` on arrays, and a
`region_table` holds those of the whole document. One of the `methods`, which implement
`interface.VoteMethod`, gives each region an outcome. Those that score each span share `selection`,
and `dawid_skene` is the model behind `crowd`. With one voter, `proposals` adds rival readings.

The `decision_log` says which decisions stand, after `versions` and `alignment` have
carried them over edits of the text. A `document_state` lays those over the regions, which gives
the reference's entities, and `link_vote` then votes on the relations and events between them.
"""
