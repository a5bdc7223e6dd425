import type { Realm } from "./table.ts";

/** The kernel gives the machine's own PID namespace a fixed number. */
export const MACHINE_NAMESPACE = "pid:[4026531836]";

const CI_VARIABLES = ["CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID"];

export function isContainer({ namespace }: Realm): boolean {
  return namespace !== "" && namespace !== MACHINE_NAMESPACE;
}

export function isCi(env: NodeJS.ProcessEnv): boolean {
  return CI_VARIABLES.some((name) => !/^(0|false|no|)$/i.test(env[name] ?? ""));
}
