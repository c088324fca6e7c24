"""A simulated colony's output folder."""

from herdsim.colony import ColonyScenario, simulate_colony
from herdsim.data.output import OutputFolder

_DATES = {"date", "installed", "first_occupied"}


def write_colony(scenario: ColonyScenario, folder: OutputFolder, *, seed: int) -> dict[str, int]:
    """Simulate a season, write its tables and report, and return the rows in each table's file."""
    from herdsim.report.colony import colony_report  # Runs that draw nothing skip matplotlib.

    run = simulate_colony(scenario, seed=seed)
    page = colony_report(run, simulate_colony(scenario.replace(lead_rate=0), seed=seed))
    files = {f"{stem}.csv": table for stem, table in run.tables().items()}
    for name, table in files.items():
        dates = {column: table[column].dt.strftime("%Y-%m-%d") for column in _DATES & {*table}}
        folder.write_csv(name, table.assign(**dates))
    folder.write_text("report.html", page)
    return {name: len(table) for name, table in files.items()}
