import { Scope } from "../../src/gen/prefbandit_api/v1/result_pb.js";
import { Ending } from "../../src/gen/prefbandit_api/v1/study_pb.js";
import type { Snapshot } from "./feed.js";
import { count, nameOf, percent } from "./format.js";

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
  [Ending.BUDGET_SECONDS]: "Ended: time budget spent",
  [Ending.MAX_ANSWERS]: "Ended: answer limit reached",
  [Ending.RESPONDENT_ANSWERS]: "Ended: one person’s answer limit reached",
  [Ending.RESPONDENT_SECONDS]: "Ended: time limit reached",
  [Ending.EXCLUDED]: "Excluded by the owner",
};

export interface Verdict {
  /** What the winners are called. */
  title: string;
  strength: string;
  claim: string;
  /** Whose taste it is. */
  scope: string;
}

export function stateOf({ result }: Snapshot): string {
  return ENDINGS[result.ended] ?? "Live";
}

export function verdictOf(snapshot: Snapshot): Verdict {
  const { study, result } = snapshot;
  const { confidence } = result;
  const scope = scopeOf(snapshot);
  if (confidence === undefined) {
    const claim = "This study’s method, GSE, names a winner but can’t say how sure it is.";
    return { title: result.ended ? "Winner" : "Leading", strength: "", claim, scope };
  }
  const [title, what] = study.rankAll
    ? ["First in the order", "the whole order is exactly right"]
    : study.top > 1
      ? [`Top ${study.top}`, `these are the best ${study.top}`]
      : [result.ended === Ending.CONFIDENCE ? "Winner" : "Leading", "this is the best"];
  const strength = STRENGTHS.find(([least]) => confidence >= least)![1];
  return { title, strength, claim: `${percent(confidence)} chance that ${what}.`, scope };
}

function scopeOf({ study, result, person }: Snapshot): string {
  if (person !== undefined) return `This is the taste of ${nameOf(person)} alone.`;
  if (result.scope !== Scope.CROWD) return "One person has answered, so this is their taste alone.";
  const people = result.respondents.filter(({ excluded }) => !excluded).length;
  const sample = count(people, "respondent");
  if (result.confidence === undefined) return `The answers of ${sample} are pooled.`;
  const early = study.respondentsNeeded
    ? ` It takes ${count(study.respondentsNeeded, "more respondent")} to end the study on confidence.`
    : "";
  return `For the crowd that these ${sample} come from, allowing for differences of taste.${early}`;
}
