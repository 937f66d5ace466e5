import { Code, type ConnectError } from "@connectrpc/connect";

import { connect, type StudyLink } from "../../src/connect.js";
import { Images } from "../../src/images.js";
import { Respondent } from "../../src/respondent.js";
import { notify, runPage } from "../shared/page.js";
import { questionOf, showClosing, showInstructions, showProgress } from "./screens.js";
import { Trial } from "./trial.js";

// Longer than a double tap, and with the next frames still under half a second.
const BLANK_MS = 350;

async function answerStudy({ address, studyId, token }: StudyLink): Promise<void> {
  const onRetry = ({ code }: ConnectError) => {
    const problem = code === Code.ResourceExhausted ? "The server is busy." : "Reconnecting…";
    const advice = Respondent.hasUnsent(studyId) ? " Your answer is kept; please stay here." : "";
    notify(problem + advice);
  };
  const service = connect(address, token);
  const images = new Images(service, studyId, { onRetry });
  const respondent = await Respondent.join(service, studyId, { onRetry });
  document.title = questionOf(respondent.study);

  let turn = await respondent.next();
  notify("");
  if (turn.query && !history.state?.started) {
    // Stored images load while the person reads. A failure comes up again with the query.
    void Promise.allSettled(turn.items.map((item) => images.address(item)));
    await showInstructions(respondent.study, turn.progress);
    history.replaceState({ ...history.state, started: true }, "");
  }

  const trial = new Trial(respondent, images);
  let blank = pause(BLANK_MS);
  while (turn.query) {
    showProgress(turn.progress);
    const { choice, seconds } = await trial.ask(turn.query, turn.items, blank);
    blank = pause(BLANK_MS);
    turn = await respondent.answer(turn.query, choice, seconds);
    notify("");
  }
  showClosing(turn.progress);
}

function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// A held key acts once, on buttons too.
addEventListener("keydown", (event) => {
  if (event.repeat && (event.key === "Enter" || event.key === " ")) event.preventDefault();
});

void runPage(
  answerStudy,
  ({ studyId }) =>
    Respondent.hasUnsent(studyId) &&
    "Your last answer is kept on this device. Opening the new link here will send it.",
);
