"""Modules that would take a recursive or an unbounded solver too much stack or time.

RUN: %python %s
"""

from support.tools import prerun_opt

T = "tensor<?xf32>"
START = f"""func.func @main(%x: tensor<1xf32>, %n: index) {{
  %t = tensor.cast %x : tensor<1xf32> to {T}
"""


def refine(text):
    return prerun_opt(text, "--ts-refine-shapes")


def functions(bodies):
    head = "func.func private @f{}(%t: " + T + ") {{\n{}return\n}}\n"
    entry = f"{START}call @f0(%t) : ({T}) -> ()\nreturn\n}}\n"
    return entry + "".join(head.format(number, body) for number, body in enumerate(bodies))


def long_call_chain():
    calls = [f"call @f{number + 1}(%t) : ({T}) -> ()\n" for number in range(15000)]
    assert "?" not in refine(functions([*calls, ""]))


def doubling_call_tree():
    """Level k is called at 2^k shapes. Past the budget, calls share the declared signature."""
    bodies = [
        f"""%one = tensor.empty() : tensor<1xf32>
        %even = tensor.concat dim(0) %t, %t : ({T}, {T}) -> {T}
        %odd = tensor.concat dim(0) %even, %one : ({T}, tensor<1xf32>) -> {T}
        call @f{number + 1}(%even) : ({T}) -> ()
        call @f{number + 1}(%odd) : ({T}) -> ()
        """
        for number in range(40)
    ]
    refined = refine(functions([*bodies, ""]))
    # A second round, or run, finds the budget spent.
    assert refined.count("func.func") < 2000 and refine(refined) == refined
    assert "@f0(%arg0: tensor<1xf32>)" in refined and f"(%arg0: {T})" in refined


def nested_loops():
    """Each level widens once, and not once for every round of the levels around it."""
    depth, text = 60, START.replace("%t", "%a0")
    for level in range(depth):
        text += f"%r{level} = scf.for %i{level} = %n to %n step %n"
        text += f" iter_args(%a{level + 1} = %a{level}) -> {T} {{\n"
    text += f"%r{depth} = tensor.concat dim(0) %a{depth}, %a0 : ({T}, {T}) -> {T}\n"
    text += "".join(f"scf.yield %r{level} : {T}\n}}\n" for level in range(depth, 0, -1))
    assert f"({T}, tensor<1xf32>) -> {T}" in refine(text + "return\n}")


def shifting_loop(count):
    """A new shape moves on by one argument a round. The last argument never changes."""
    names, types = [f"%a{number}" for number in range(count)], ", ".join([T] * (count + 1))
    refined = refine(
        f"""{START}%r:{count + 1} = scf.for %i = %n to %n step %n
            iter_args({", ".join(f"{name} = %t" for name in [*names, "%last"])}) -> ({types}) {{
          %new = tensor.concat dim(0) %t, %t : ({T}, {T}) -> {T}
          scf.yield {", ".join(["%new", *names[:-1], "%last"])} : {types}
        }}
        return
        }}"""
    )
    (loop,) = [line for line in refined.splitlines() if "scf.for" in line]
    assert loop.count(T) >= count
    return loop.endswith("tensor<1xf32>) {")


long_call_chain()
doubling_call_tree()
nested_loops()
assert shifting_loop(20) and not shifting_loop(2000)
