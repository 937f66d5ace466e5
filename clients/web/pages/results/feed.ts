import type { Service } from "../../src/connect.js";
import type { Result } from "../../src/gen/prefbandit_api/v1/result_pb.js";
import type { GetHistoryResponse } from "../../src/gen/prefbandit_api/v1/service_pb.js";
import type { Item, Study } from "../../src/gen/prefbandit_api/v1/study_pb.js";

export interface Snapshot {
  study: Study;
  items: ReadonlyMap<string, Item>;
  /** Of the chosen person, or else of everyone. */
  result: Result;
  history: GetHistoryResponse;
  /** Everyone who has answered, whoever is chosen. */
  respondents: Result["respondents"];
  person?: string;
}

/** Reads a study, and asks for an estimate only when something has changed. */
export class Feed {
  #seen = "";
  #items = new Map<string, Item>();

  constructor(
    private readonly service: Service,
    private readonly studyId: string,
  ) {}

  /** Undefined if the last snapshot still holds. */
  async poll(chosen?: string): Promise<Snapshot | undefined> {
    const { service, studyId } = this;
    const { revision } = await service.getStatus({ studyId });
    const version = JSON.stringify([String(revision), chosen]);
    if (version === this.#seen) return undefined;

    const study = (await service.getStudy({ studyId })).study!;
    const everyone = await this.#result();
    const { respondents } = everyone;
    const person = respondents.find(({ respondent }) => respondent === chosen)?.respondent;
    const [result, history] = await Promise.all([
      person === undefined ? everyone : this.#result(person),
      service.getHistory({ studyId, respondent: person }),
    ]);
    if (result.ranking.length > this.#items.size) await this.#loadItems();
    this.#seen = version;
    return { study, items: this.#items, result, history, respondents, person };
  }

  async #result(respondent?: string): Promise<Result> {
    return (await this.service.getResult({ studyId: this.studyId, respondent })).result!;
  }

  async #loadItems(): Promise<void> {
    let pageToken = "";
    do {
      const page = await this.service.listItems({ studyId: this.studyId, pageToken });
      for (const item of page.items) this.#items.set(item.id, item);
      pageToken = page.nextPageToken;
    } while (pageToken);
  }
}
