"""What depends on other lanes: permutations, votes, helper lanes, images and exports.

It is stated once, for any `Run`. The files in `ir/ops` and `machine/ops` only find the operands.
"""
