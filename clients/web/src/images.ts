import type { ConnectError } from "@connectrpc/connect";

import type { Service } from "./connect.js";
import type { Item } from "./gen/prefbandit_api/v1/study_pb.js";
import { persist } from "./retry.js";

const IMAGES_KEPT = 200;

export interface ImageOptions {
  /** Fetch small copies of stored images. */
  thumbnail?: boolean;
  /** Hears of each failure that will be retried. */
  onRetry?: (error: ConnectError) => void;
}

/**
 * Addresses for `<img src>`. A stored image needs a token, which an `<img>` could only send in
 * its URL, so it comes through the API and gets a `blob:` address.
 */
export class Images {
  readonly #addresses = new Map<string, Promise<string>>();

  constructor(
    private readonly service: Service,
    private readonly studyId: string,
    private readonly options: ImageOptions = {},
  ) {}

  /** The address of an item's image, or undefined if it has none. */
  async address({ image }: Item): Promise<string | undefined> {
    if (image.case === "imageUrl") return image.value;
    if (image.case !== "imageId") return undefined;
    const address = this.#addresses.get(image.value) ?? this.#fetch(image.value);
    // A Map keeps the order of insertion, so its first entry is the one unused for longest.
    this.#addresses.delete(image.value);
    this.#addresses.set(image.value, address);
    for (const [id, oldest] of this.#addresses) {
      if (this.#addresses.size <= IMAGES_KEPT) break;
      this.#addresses.delete(id);
      void oldest.then(URL.revokeObjectURL);
    }
    return address;
  }

  async #fetch(imageId: string): Promise<string> {
    const { thumbnail, onRetry } = this.options;
    const request = { studyId: this.studyId, imageId, thumbnail };
    // No deadline: a large image may take minutes on a poor connection.
    const call = () => this.service.getImage(request, { timeoutMs: 0 });
    try {
      const { data, mediaType } = await persist(call, onRetry);
      return URL.createObjectURL(new Blob([data.slice()], { type: mediaType }));
    } catch (error) {
      this.#addresses.delete(imageId);
      throw error;
    }
  }
}
