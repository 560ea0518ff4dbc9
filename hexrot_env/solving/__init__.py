"""What `solver.Solver` rests on: the shoe as counts, the solution, and exact exploitability."""
