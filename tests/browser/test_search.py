import json
import re

import pytest

from birdplay.solvers.alpha_sql import replay
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.search.served import answering, tagged
from tests.support import task


def node(page, number):
    return page.locator(f'.node[data-node="{number}"] .body')


def marked(page, name):
    ids = page.locator(f".node.{name}").evaluate_all("all => all.map((each) => each.dataset.node)")
    return sorted(map(int, ids))


@pytest.fixture(scope="module")
def tree(workspace):
    return workspace.search("demo", "cafe_1", vague=True, seed=1)


def test_no_press_is_lost_and_the_address_restores_the_step(player, workspace, tree):
    page, steps = visit(player, f"Search?tree={tree.id}"), replay.steps(tree)
    player.sees("The gold rejects it, and would accept")
    right = tree.candidates()[workspace.trees.judge(tree).accepted.index(True)].nodes[0]
    expect(page.locator("#diagnosis")).to_contain_text(f"lost in the vote. It is at {right.name}")
    player.button("Replay").click()
    expect(page.locator("output")).to_contain_text("Rollout 1 of 24")
    page.keyboard.press("Home")
    place = next(n for n, each in enumerate(steps) if "by UCT" in each.sentence)
    for count in range(place + 1):
        # At times the app's answer to a press arrives among the next ones.
        page.keyboard.press("ArrowRight", delay=150 * (count % 4 == 0))
    player.button("Previous").click(click_count=3)
    player.button("Next").click(click_count=2)
    step = steps[place]
    expect(page).to_have_url(re.compile(rf"(?=.*at={step.rollout}\b).*step=1\b"))
    page.reload()
    expect(page.locator(".caption")).to_have_text(step.sentence)
    best = step.options[0]
    figures = [f"{n:.2f}" for n in (best.score.mean, best.bonus, best.uct)]
    expect(page.locator("#step tbody tr").first.locator("td")).to_have_text(
        [best.node.name, str(best.score.visits), *figures, ""]
    )
    expect(node(page, best.node.id).locator("text")).to_have_text(
        [best.node.name, f"{best.score.visits}× {figures[0]}", f"UCT {figures[2]}", ""]
    )
    expect(page.locator("#tally tr")).to_have_count(len(replay.tree_at(tree, step).candidates()))
    page.get_by_role("tab", name="Vote").click()
    player.sees("As it stood in rollout")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".caption")).to_have_text(steps[place + 1].sentence)


def test_a_reward_is_seen_going_up_and_a_node_is_opened(player, tree):
    page = visit(player, f"Search?tree={tree.id}&at=17")
    step = [each for each in replay.steps(tree) if each.rollout == 17][-1]
    votes = sum(each.votes for each in replay.tree_at(tree, step).candidates())
    player.sees(f"of {votes} votes")
    player.sees("Scripted, no model")
    assert marked(page, "updated") == [each.id for each in step.path]
    old, new = (tree.scores(done)[0].mean for done in (16, 17))
    expect(node(page, 0)).to_contain_text(f"16 → 17×{old:.2f} → {new:.2f}")
    node(page, step.path[1].id).click()
    player.sees("after 17 rollouts")
    expect(page.locator(".bp-uct tbody tr")).to_have_count(len(tree.children(tree.root)))

    writer = next(each.id for each in step.path if each.action == "generation")
    node(page, writer).click()
    expect(page.locator("#node")).to_contain_text(f"Write {writer}")
    player.settles()
    page.get_by_text("The prompt: Write").first.click()
    player.sees("CREATE TABLE menu_items")
    expect(page.locator(".bp-grid")).to_contain_text("Masala chai")
    page.get_by_role("link", name="Open in Debug").first.click()
    player.sees("Scripted agent with search")
    page.get_by_role("link", name="Open the search tree").click()
    player.sees("What to ask the user about")
    player.sees("✓ accepted")
    page.locator(".bp-candidate summary").first.click()
    page.get_by_role("link", name="Open in SQL").first.click()
    expect(player.editor).to_contain_text("units_sold")


def test_a_newcomer_starts_stops_steers_and_exports_a_search(player, workspace, tmp_path):
    page = visit(player, "Search")
    rollouts = page.get_by_role("spinbutton", name="Rollouts")
    rollouts.fill("500")
    rollouts.press("Enter")
    player.settles()
    player.button("Start the search").click()
    page.locator(".node.end").first.wait_for()
    page.reload()
    player.sees("A leads")
    player.button("Stop").click()
    player.sees("The search was stopped. What had grown is kept.")
    page.get_by_role("tab", name="Steer").click()
    for hint, said in (
        ("Think hard", "was not understood"),
        ("Top three, of paid orders", "'paid'"),
    ):
        page.get_by_role("textbox", name="A hint").fill(hint)
        player.button("Add the hint").click()
        player.sees(said)
    player.button("8 more rollouts").wait_for()
    expect(page.locator("#hinted")).to_contain_text("✓ accepted")
    page.get_by_role("tab", name="Steer").click()
    player.sees("At Hint")
    player.button("Prune this branch").click()
    expect(page.locator(".node.hint.pruned")).to_have_count(1)
    player.sees("Restore Hint")
    with page.expect_download() as download:
        player.button("Export").click()
    download.value.save_as(path := tmp_path / "tree.json")
    assert any(each["pruned"] for each in json.loads(path.read_bytes())["nodes"])
    page.get_by_role("link", name="Search tree").click()
    player.sees("Recorded examples")
    player.button("Import").click()
    page.locator("input[type=file]").set_input_files(path)
    player.button("Import it").click()
    expect(page.locator(".node.hint.pruned")).to_have_count(1)


def test_five_hundred_nodes_fold_to_fit_and_each_can_be_clicked(player, workspace):
    tree = workspace.search("demo", "vetclinic_1", vague=True, rollouts=130, samples=6)
    assert len(tree.nodes) >= 500
    page = visit(player, f"Search?tree={tree.id}")
    player.sees("The gold")
    assert page.locator(".frame").evaluate("frame => frame.scrollHeight < 1.3 * frame.clientHeight")
    player.button("Unfold all").click()
    expect(page.locator(".node")).to_have_count(len(tree.nodes))
    for number in range(7, len(tree.nodes), 97):
        node(page, number).click()
        expect(page.locator("#node b")).to_have_text(tree.nodes[number].name)
        player.settles()
    page.get_by_role("button", name="Fold node 0", exact=True).click()
    expect(page.locator(".node")).to_have_count(1)


def test_a_session_links_to_its_tree_and_a_run_shows_top_k(player, workspace):
    session = workspace.start_session("demo", "cafe_3", agent="search:scripted", max_questions=0)
    session.run()
    player.open(session)
    player.sees("Scripted agent with search")
    player.page.get_by_role("link", name="Open the search tree").click()
    player.sees("What to ask the user about")
    player.page.get_by_role("link", name="Its session").click()
    player.sees("the winning result has")
    terms = {"mode": "single", "tasks": ["cafe_1", "cafe_4"]}
    workspace.run("demo", agent="scripted", **terms)
    workspace.run("demo", agent="search:scripted", rollouts=2, **terms)
    page = visit(player, "Dashboard?dataset=demo")
    expect(page.locator(".bp-top tbody tr").first).to_contain_text("2 rollouts1" + "100.0%" * 7)


def test_markup_from_a_model_stays_text(player, workspace, add_dataset, model_server):
    sql = tagged(f"""SELECT '{MARKUP}' AS "<img src=x>\"""")
    model_server.will(answering(rephrase=MARKUP, keywords=json.dumps([MARKUP]), generation=sql))
    tree = workspace.search(
        add_dataset(task(query=MARKUP)), "t1", model=f"model:{MARKUP}", rollouts=5
    )
    numbers = [
        next(n.id for n in tree.nodes if n.action == a) for a in ("root", "rephrase", "generation")
    ]
    for query in (*(f"view=Node&node={n}" for n in numbers), "view=Vote", "view=About"):
        main = visit(player, f"Search?tree={tree.id}&{query}").get_by_test_id("stMain")
        expect(main.locator(".st-key-inspector")).to_contain_text(MARKUP)
        player.settles()
        assert main.locator("img, a[href^=http], a[href=b]").count() == 0
