import re

import pytest
from herdsim.explorer.analysis import analyse, usable_part

import herdsim
from herdsim.errors import InputError


def answer(run, since):
    progress = []
    html = analyse(progress.append, usable_part(run, since), since, 1, "m")
    return html, progress


def test_a_fit_takes_the_latest_fixes_since_the_last_change():
    run = herdsim.simulate_herd(seed=1, followers=9, duration=300)
    assert usable_part(run, 0).tracks.groupby("id")["time"].min().tolist() == [200] * 6
    assert usable_part(run, 251).tracks["time"].min() == 252
    with pytest.raises(InputError, match="there are 4 since the last change"):
        usable_part(run, 291)


def test_a_herds_estimates_stand_beside_the_truth(monkeypatch):
    monkeypatch.setattr("herdsim.explorer.analysis.MINUTES", 60)  # However busy the machine is.
    html, progress = answer(herdsim.simulate_herd(seed=1, duration=20, fix_interval=0.5), 0)
    rows = re.findall(r"<samp>(\w+)</samp></td>\s*<td>(.*?)</td>\s*<td>(.*?)</td>", html)
    table = {key: (float(true), float(estimate)) for key, true, estimate in rows}
    assert set(table) == {"alpha", "rho", "sigma", "sigma_bm", "lambda12", "lambda21"}
    for key, true in [("alpha", 1.2), ("rho", 5), ("sigma", 0.7)]:
        assert table[key] == (true, pytest.approx(true, rel=0.3))
    fitted, centroid = map(float, re.findall(r"([\d.]+) m\b", html.partition("placed")[2]))
    assert fitted < centroid
    assert progress and "did not converge" not in html


def test_a_colonys_rule_is_tested_on_the_events_since_it_changed():
    run = herdsim.simulate("colony", seed=1, nights=8, hanging_nights=0, lead_rate=0.3, rule="M4")
    html, _ = answer(run, 48)
    later = (run.true_events["Leader_TS"] >= "2024-06-03 12:00").sum()
    assert 0 < later < len(run.true_events)
    assert f"There were {later} true events" in html
    assert re.findall(r"<b>(M\d)</b>(?:(?!<tr>).)*the truth", html, re.S) == ["M4"]
    with pytest.raises(InputError, match="fewer than 5 leading events since"):
        answer(run, run.hours)
