import { create } from "@bufbuild/protobuf";
import { type Duration, DurationSchema } from "@bufbuild/protobuf/wkt";

/** A `Duration`, to the microsecond, which is finer than any browser's clock. */
export function fromSeconds(seconds: number): Duration {
  const micros = Math.round(seconds * 1e6);
  const whole = BigInt(Math.trunc(micros / 1e6));
  return create(DurationSchema, { seconds: whole, nanos: (micros % 1e6) * 1000 });
}

/** A `Duration` in seconds; 0 if it is absent. */
export function toSeconds(duration: Duration | undefined): number {
  return duration ? Number(duration.seconds) + duration.nanos / 1e9 : 0;
}
