/** A CloudFormation function, such as `{ Ref: 'Queue' }`. */
export type Intrinsic = Record<string, unknown>;
export type Value = string | Intrinsic;
export type Statement = Record<string, unknown>;

export interface Resource {
  Type: string;
  DependsOn?: string[];
  Properties: Record<string, unknown>;
}
export type Resources = Record<string, Resource>;

export function isIntrinsic(value: unknown): value is Intrinsic {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  return keys.length === 1 && /^(Ref$|Fn::)/.test(keys[0] ?? '');
}

/** Whether only the deploy knows the value: it is a function, or holds a dynamic reference. */
export function isDeferred(value: unknown): boolean {
  return isIntrinsic(value) || (typeof value === 'string' && value.includes('{{resolve:'));
}

export const ref = (id: string): Intrinsic => ({ Ref: id });
export const attribute = (id: string, name: string): Intrinsic => ({ 'Fn::GetAtt': [id, name] });
export const arnOf = (id: string): Intrinsic => attribute(id, 'Arn');
export const concat = (...parts: Value[]): Intrinsic => ({ 'Fn::Join': ['', parts] });
/** For `Fn::Sub` to fill in. */
export const variable = (name: string): string => `\${${name}}`;

export const PARTITION = ref('AWS::Partition');
export const REGION = ref('AWS::Region');
export const ACCOUNT = ref('AWS::AccountId');

export function allow(actions: string[], ...resources: Value[]): Statement {
  return { Effect: 'Allow', Action: actions, Resource: resources };
}
