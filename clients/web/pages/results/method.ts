import type { Study } from "../../src/gen/prefbandit_api/v1/study_pb.js";

interface Method {
  name: string;
  takesAnyQuery: boolean;
  plansAhead: boolean;
  foreseesItsEnd: boolean;
}

/** Adaptive and GSE have messages of their own, which don't say what they can do. */
export function methodOf({ method }: Study): Method {
  if (method?.kind.case === "named") return method.kind.value;
  return method?.kind.case === "gse"
    ? { name: "GSE", takesAnyQuery: false, plansAhead: true, foreseesItsEnd: false }
    : { name: "Adaptive", takesAnyQuery: true, plansAhead: false, foreseesItsEnd: true };
}
