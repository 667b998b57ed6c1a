"""`grade`: a folder of submissions, each marked in a process of its own."""
