import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** With no timings yet, vitest goes by a file's size. These are small and slow, and one would be left running alone. */
class SupervisorFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(moduleId.includes("/test/supervisor/"));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

// Timeouts only catch hangs: tests wait on conditions, and most of their time is spent on other processes.
export default defineConfig({
  test: {
    maxWorkers: 4,
    sequence: { sequencer: SupervisorFirst },
    projects: [
      {
        test: {
          name: "core",
          include: ["test/**/*.test.ts"],
          exclude: ["test/agents/**", "**/*.slow.test.ts", "**/*.ps.test.ts"],
          testTimeout: 90_000,
          hookTimeout: 90_000,
        },
      },
      {
        test: {
          name: "slow",
          include: ["test/**/*.slow.test.ts"],
          testTimeout: 120_000,
          hookTimeout: 90_000,
        },
      },
      {
        test: {
          name: "ps",
          include: [
            "test/**/*.ps.test.ts",
            "test/process/identity.test.ts",
            "test/hooks/receive.test.ts",
            "test/watcher/watch.test.ts",
            "test/recovery/recovery.test.ts",
          ],
          env: { LASTWORD_PLATFORM: "darwin" },
          setupFiles: ["test/support/mac-preload.cjs"],
          testTimeout: 90_000,
          hookTimeout: 90_000,
        },
      },
      {
        test: {
          name: "agents",
          include: ["test/agents/**/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
