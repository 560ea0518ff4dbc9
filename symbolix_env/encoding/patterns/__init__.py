"""The compiled form of the `symbolix_patterns` network, which values the position that each action leaves.

`afterstates` encodes such a position, `lines` says which rows of weights each cell looks up, and `values`
adds them up. None of it uses a judgement of the bots: only what each cell holds, and what the rules count.
"""
