"""A command set of a user's own."""

from ecc_core.microprogram import CommandSet, Definition, Outcome, Slot


def doubling(code, source=Slot.X, result=Slot.RESULT_X):
    """One command, which gives twice a number, cut to the size."""

    def define(program):
        with program.command(code):
            program.require(program.take_size(), Outcome.BAD_SIZE)
            program.store(result, program.shift(program.load(source, public=True)[0], 1))

    record = Definition(
        code,
        inputs={"x": source},
        outputs={"twice": result},
        errors=(Outcome.BAD_SIZE,),
        takes_size=True,
    )
    return CommandSet(name="twice", define=define, commands=(record,))
