"""How a launch enters machine code, and how its results leave."""
