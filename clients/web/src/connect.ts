import { type Client, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";

import { StudyService } from "./gen/prefbandit_api/v1/service_pb.js";

const TIMEOUT_MS = 60_000;

export type Service = Client<typeof StudyService>;

/** What one of a study's two links holds. */
export interface StudyLink {
  /** The server's HTTP address, without a final slash. */
  address: string;
  studyId: string;
  token: string;
}

/** A client with a typed method for each call of the API. Refusals are `ConnectError`s. */
export function connect(address: string, token: string): Service {
  const authorize: Interceptor = (next) => (request) => {
    request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  const transport = createConnectTransport({
    baseUrl: address,
    interceptors: [authorize],
    defaultTimeoutMs: TIMEOUT_MS,
    // Images would grow by a third in JSON.
    useBinaryFormat: true,
  });
  return createClient(StudyService, transport);
}

/** The parts of a respondent's or results link, or undefined if its fragment lacks them. */
export function readLink(link: string): StudyLink | undefined {
  const fragment = fragmentOf(link);
  const studyId = fragment.get("study");
  const token = fragment.get("token");
  if (!studyId || !token || !/^[!-~]+$/.test(token)) return undefined;
  return { address: new URL(".", link).href.slice(0, -1), studyId, token };
}

/** A URL parameter, in its proper place or appended after the fragment, as some panels do. */
export function readParameter(link: string, name: string): string | undefined {
  return new URL(link).searchParams.get(name) || fragmentOf(link).get(name) || undefined;
}

function fragmentOf(link: string): URLSearchParams {
  return new URLSearchParams(new URL(link).hash.slice(1).replaceAll("?", "&"));
}
