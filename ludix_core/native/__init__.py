"""What compiled code is made of: its cache, bits, vectors, buffers, threads, and loops over any rules."""
