import { toSeconds } from "../../src/seconds.js";
import { byId, fill, html, setText } from "../shared/dom.js";
import { labelOf } from "../shared/page.js";
import type { Snapshot } from "./feed.js";
import { count, duration, whole } from "./format.js";
import type { Thumbnails } from "./thumbnails.js";
import { stateOf, verdictOf } from "./words.js";

const WINNERS_NAMED = 5;

/** The title, the leader with the confidence in words, and the counts. */
export function showSummary(snapshot: Snapshot, thumbnails: Thumbnails): void {
  const { study, result, history } = snapshot;
  const title = study.page?.title || study.page?.question || "Results";
  document.title = title;
  setText(byId("title"), title);
  setText(byId("state"), stateOf(snapshot));
  byId("state").classList.toggle("live", !result.ended);

  const figures = {
    Answers: whole(result.answers),
    Respondents: whole(result.respondents.filter(({ excluded }) => !excluded).length),
    "Time spent": duration(toSeconds(result.seconds)),
    "Median answer": history.medianSeconds ? duration(toSeconds(history.medianSeconds)) : "–",
  };
  fill(
    byId("figures"),
    ...Object.entries(figures).map(([name, value]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, value)),
    ),
  );
  if (hasEvidence(snapshot)) showLeader(snapshot, thumbnails);
  else showWaiting(snapshot);
}

/** Without it, the first item in the ranking is there only because one has to be. */
export function hasEvidence({ result }: Snapshot): boolean {
  const { answers, ranking } = result;
  return answers > 0 && ranking.some(({ utility }) => utility !== ranking[0]?.utility);
}

function showWaiting({ study, result }: Snapshot): void {
  const heading = result.answers ? "No leader yet" : "No answers yet";
  const next = result.answers
    ? "The answers so far don’t set any item apart."
    : `Hand out the respondent’s link. The leader among the ${count(study.itemCount, "item")} will appear here as people answer.`;
  fill(
    byId("verdict"),
    html("div", {}, html("h2", {}, heading), html("p", { class: "quiet" }, next)),
  );
  setText(byId("spoken"), heading);
}

function showLeader(snapshot: Snapshot, thumbnails: Thumbnails): void {
  const { study, result, items } = snapshot;
  const { title, strength, claim, scope } = verdictOf(snapshot);
  const winners = (study.rankAll ? [result.best] : result.top).map((id) => items.get(id)!);
  const more = winners.length - WINNERS_NAMED;
  const names =
    winners.slice(0, WINNERS_NAMED).map(labelOf).join(", ") + (more > 0 ? ` and ${more} more` : "");
  fill(
    byId("verdict"),
    winners.length === 1 && thumbnails.of(winners[0]!),
    html(
      "div",
      {},
      html("p", { class: "eyebrow" }, title),
      html("h2", { dir: "auto", class: names.length > 40 ? "lengthy" : undefined }, names),
      result.confidence !== undefined &&
        html("div", { class: "meter", "--value": result.confidence }),
      html("p", {}, strength && html("strong", {}, `${strength}: `), claim),
      html("p", { class: "note" }, scope),
    ),
  );
  // Without the percentage, so that a screen reader speaks only when the news has changed.
  setText(byId("spoken"), `${title}: ${names}. ${strength}`);
}
