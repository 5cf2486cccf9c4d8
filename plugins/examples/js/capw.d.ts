// The part of wit/ that plugin.js uses. A variant is {tag, val}, and an option's none is undefined.

type Pairs = [string, string][];
type OwnObject = { name: string; namespace: string; spec: string; state?: string };
type CallRequest = {
  kind: string;
  object: OwnObject;
  facts: { cluster?: { infrastructure?: OwnObject }; machine?: { providerId?: string } };
};

declare module "capw:provider/bootstrap@0.1.0" {
  export function data(): { value: Uint8Array; format?: string };
}
declare module "capw:provider/http@0.1.0" {
  type Request = { method: string; path: string; headers: Pairs; body: Uint8Array };
  export function send(server: object, request: Request): { status: number; headers: Pairs; body: Uint8Array };
}
declare module "capw:provider/log@0.1.0" {
  export function panic(message: string): void;
}
declare module "capw:provider/objects@0.1.0" {
  export function commit(state?: string): void;
}
declare module "capw:provider/secrets@0.1.0" {
  export function describe(name: string): Pairs;
}
