import { Scope } from "../../src/gen/prefbandit_api/v1/result_pb.js";
import { Ending, Form } from "../../src/gen/prefbandit_api/v1/study_pb.js";
import { hasRates, type Snapshot } from "./feed.js";
import { count, nameOf, percent, whole } from "./format.js";
import { methodOf } from "./method.js";
import { shortLabel } from "./labels.js";
import type { Bar, Slide } from "./slide.js";

const STRENGTHS: [least: number, words: string][] = [
  [0.99, "Almost certain"],
  [0.9, "Very likely"],
  [0.7, "Likely"],
  [0.5, "More likely than not"],
  [0, "Not settled"],
];

const ENDINGS: Partial<Record<Ending, string>> = {
  [Ending.CONFIDENCE]: "Ended: confidence reached",
  [Ending.CLOSE_ENOUGH]: "Ended: close enough",
  [Ending.FINISHED]: "Ended: nothing left to ask",
  [Ending.BUDGET_SECONDS]: "Ended: time budget spent",
  [Ending.MAX_ANSWERS]: "Ended: answer limit reached",
  [Ending.RESPONDENT_ANSWERS]: "Ended: one person’s answer limit reached",
  [Ending.RESPONDENT_SECONDS]: "Ended: time limit reached",
  [Ending.PAUSED]: "Paused by the owner",
  [Ending.CLOSED]: "Closed by the owner",
  [Ending.EXCLUDED]: "Excluded by the owner",
};

const TITLES: Partial<Record<Ending, string>> = {
  [Ending.CONFIDENCE]: "Winner",
  [Ending.CLOSE_ENOUGH]: "Best pick",
};

export interface Verdict {
  /** What the winners are called. */
  title: string;
  strength: string;
  claim: string;
  /** How a single winner fares: in duels with the runner-up, or in yeses. */
  standing: string;
  /** Whose taste it is. */
  scope: string;
}

export function stateOf({ result }: Snapshot): string {
  return ENDINGS[result.ended] ?? "Live";
}

export function titleOf({ study }: Snapshot): string {
  return study.page?.title || study.page?.question || "Results";
}

/** A chart of this result, with its sample size and its notes. */
export function slideOf(snapshot: Snapshot, name: string, meaning: string, bars: Bar[]): Slide {
  const { result, person } = snapshot;
  const people = result.respondents.filter(({ excluded }) => !excluded).length;
  const from = person === undefined ? count(people, "respondent") : nameOf(person);
  const date = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
  const sample = `${count(result.answers, "answer")} from ${from}, as of ${date}.`;
  return { name, title: titleOf(snapshot), meaning, bars, footnotes: [sample, ...result.notes] };
}

export function verdictOf(snapshot: Snapshot): Verdict {
  const { study, result } = snapshot;
  const { confidence, pairwiseAccuracy } = result;
  const rest = { standing: standingOf(snapshot), scope: scopeOf(snapshot) };
  if (confidence === undefined) {
    const claim = `This study’s method, ${methodOf(study).name}, names a winner but can’t say how sure it is.`;
    return { title: result.ended ? "Winner" : "Leading", strength: "", claim, ...rest };
  }
  const chance = (what: string) => `${percent(confidence)} chance that ${what}.`;
  if (pairwiseAccuracy !== undefined) {
    // On a long list the whole order is never exactly right, however good the ranking.
    const exact = confidence >= 0.01 ? ` ${chance("the whole order is exactly right")}` : "";
    const claim = `${percent(pairwiseAccuracy)} of pairs are expected to be in the right order.${exact}`;
    return { title: "The order", strength: "", claim, ...rest };
  }
  if (result.diagnostics.contexts) {
    const claim = `The winners are expected to be right in ${percent(confidence)} of the contexts.`;
    return { title: "Best in each context", strength: "", claim, ...rest };
  }
  // The best of the items may still be one that nobody wants.
  const among = study.form === Form.YES_NO ? " of these" : "";
  const [title, what] =
    study.top > 1
      ? [`Top ${study.top}`, `these are the best ${study.top}`]
      : [
          TITLES[result.ended] ?? "Leading",
          study.itemCount ? `this is the best${among}` : "this is near the best",
        ];
  const strength = STRENGTHS.find(([least]) => confidence >= least)![1];
  return { title, strength, claim: chance(what), ...rest };
}

function standingOf(snapshot: Snapshot): string {
  const { study, result } = snapshot;
  const { rate, rateLow = 0, rateHigh = 1, shown, chosen } = result.ranking[0]!;
  if (result.top.length > 1) return "";
  if (study.itemCount && !shown) return "It has not been asked about yet.";
  if (study.form === Form.YES_NO) {
    const tally = shown ? `It has ${whole(chosen)} yes of ${whole(shown)}. ` : "";
    if (rate === undefined) return tally;
    const ends = `${percent(rateLow)} to ${percent(rateHigh)}`;
    return `${tally}Its share of yes is about ${percent(rate)} (${ends}).`;
  }
  // With two items, the ranking's own figure is of their duel.
  const wins = result.ranking.length === 2 ? rate : result.lead?.winRate;
  if (wins === undefined) return "";
  const runnerUp = shortLabel(snapshot, result.ranking[1]!.item);
  return `It should win ${percent(wins)} of duels against ${runnerUp}.`;
}

function scopeOf(snapshot: Snapshot): string {
  const { study, result, person } = snapshot;
  if (person !== undefined) return `This is the taste of ${nameOf(person)} alone.`;
  if (result.scope === Scope.PANEL)
    return `This is the mean taste of these ${count(study.status!.respondents, "judge")} alone.`;
  if (result.scope !== Scope.CROWD)
    return "Only one person has made a choice, so this is their taste alone.";
  const sample = count(study.status!.respondents, "respondent");
  const early = study.respondentsNeeded
    ? ` It takes ${count(study.respondentsNeeded, "more respondent")} to end the study on confidence.`
    : "";
  if (!hasRates(snapshot)) return `The answers of ${sample} are pooled.${early}`;
  return `For the crowd that these ${sample} come from, allowing for differences of taste.${early}`;
}
