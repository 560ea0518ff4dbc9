"""Learning algorithms. Each is a `base.Learner`, and `ludix.trainer` runs any of them.

This file imports nothing, so that the command line can read `settings` without torch.
"""
