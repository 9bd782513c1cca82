"""The public `Tree`, and the functions that give users one."""
