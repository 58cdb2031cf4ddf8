# REQUIRES: mlir-22
# RUN: %python %s
"""Under a data layout, every op computes on index as on an integer of that layout's width."""

from support.op_cases import expect, op, outcomes, written

NARROW = "dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>"
LOWEST, HIGHEST = -(1 << 31), (1 << 31) - 1


def indices(name, *numbers, result="index", properties=""):
    return op(name, [f"index = {number}" for number in numbers], result, properties)


def last_counter(lower, upper, step, head="scf.for"):
    return written(
        "index",
        f"""%lower = arith.constant {lower} : index
            %upper = arith.constant {upper} : index
            %step = arith.constant {step} : index
            %r = {head} %i = %lower to %upper step %step iter_args(%a = %step) -> index {{
              scf.yield %i : index
            }}""",
    )


def as_integers_do(bits):
    """The ops of arith give on index what they give on the integer type of the same width."""
    top = 1 << bits - 1
    left, right = [top - 1, -top, -1, 2 * top - 3, 12345], [3, 7, bits - 1, 2, 5]
    names = """addi subi muli shli shrui shrsi divui divsi ceildivui ceildivsi floordivsi
        remui remsi minui minsi maxui maxsi mulsi_extended mului_extended""".split()

    def numbers(element, attributes):
        type = f"5x{element}"
        operands = [f"{type} = {left}", f"{type} = {right}"]
        cases = [op(f"arith.{n}", operands, ", ".join([type] * (1 + ("_" in n)))) for n in names]
        cases += [op("arith.cmpi", operands, "5xi1", f"predicate = {n}") for n in range(10)]
        return [[x.numbers.tolist() for x in results] for results in outcomes(cases, attributes)]

    assert numbers("index", NARROW.replace("= 32", f"= {bits}")) == numbers(f"i{bits}", "")


def affine(expression):
    return f"map = affine_map<(i) -> ({expression})>"


SWITCH = """%all = arith.constant -1 : index
    %r = scf.index_switch %all -> index
    case 4294967295 { %one = arith.constant 1 : index
                      scf.yield %one : index }
    default { scf.yield %all : index }"""

IN_A_BODY = """%r = tensor.generate {
    ^bb0(%i: index):
      %big = arith.constant 1073741824 : index
      %product = arith.muli %i, %big : index
      %wide = arith.index_cast %product : index to i64
      tensor.yield %wide : i64
    } : tensor<5xi64>"""

as_integers_do(16)
as_integers_do(32)
expect(
    [
        (indices("index.sizeof"), 32),
        (indices("index.mul", 224, 768), 224 * 768),
        (indices("index.add", HIGHEST, 1), LOWEST),
        (indices("index.divs", (1 << 32) + 2, 2), 1),
        (indices("index.divs", LOWEST, -1), "division"),
        (indices("index.divu", 1, 1 << 32), "division"),
        (indices("index.shl", 1, 32), "poison"),
        (
            indices("arith.addi", HIGHEST, 1, properties="overflowFlags = #arith.overflow<nsw>"),
            "poison",
        ),
        (indices("index.castu", -1, result="i64"), (1 << 32) - 1),
        (indices("arith.index_cast", 1 << 31, result="i64"), LOWEST),
        (op("arith.index_cast", [f"i64 = {(1 << 32) + 5}"], "index"), 5),
        (op("arith.index_castui", ["2xi32 = [-1, 4]"], "2xindex"), [-1, 4]),
        (op("arith.select", ["2xi1 = [1, 0]", "2xindex = -1", "2xindex = 7"], "2xindex"), [-1, 7]),
        (indices("affine.apply", 65537, properties=affine("(i * 65536) floordiv 7")), 65536 // 7),
        (indices("affine.min", 1 << 31, properties=affine("i, 0")), LOWEST),
        (op("tensor.extract", ["2xi8 = [8, 9]", f"index = {(1 << 32) + 1}"], "i8"), 9),
        (written("index", SWITCH), 1),
        (written("5xi64", IN_A_BODY), [0, 1 << 30, LOWEST, -(1 << 30), 0]),
        (last_counter(0, (1 << 32) + 4, 1), 3),
        (last_counter(-9, -2, 2), -3),
        (last_counter(HIGHEST, -HIGHEST, 1, "scf.for unsigned"), LOWEST),
        (last_counter(0, HIGHEST, 1 << 30), "faulty-conversion"),
    ],
    NARROW,
)
expect([(indices("index.add", 1, 2), "unsupported-type")], NARROW.replace("= 32", "= 128"))
