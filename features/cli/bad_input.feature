Feature: Bad input
  It gets its cause, its line where there is one, a hint, and no half-made plan.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write it
        shell: `touch a`
      """

  Scenario Outline: <fault>
    Given <setup>
    When I run `planloom run ../plan.md <flags> --json`
    Then it exits 2
    And its JSON has:
      | /error/kind | "validation" |
    And it says "<cause>"
    And the repository's store holds no plan

    Examples:
      | fault                 | setup                                               | flags          | cause                       |
      | A missing file        | I have deleted "../plan.md"                         |                | cannot read ../plan.md      |
      | A binary file         | the plan is a binary file                           |                | UTF-8                       |
      | An endless file       | the plan is an endless file                         |                | 32 MiB                      |
      | A cycle               | I have added the line "  after: 1" to "../plan.md"  |                | line 3                      |
      | An unknown dependency | I have added the line "  after: 9" to "../plan.md"  |                | line 3                      |
      | No agent              | I have added the line "- [ ] Think" to "../plan.md" |                | --agent-cmd                 |
      | An unknown setting    | I have written "\\njob = 2" to "planloom.toml"      |                | line 2: there is no setting |
      | An unknown flag       | I change nothing                                    | --job 2        | --job                       |
      | A bad duration        | I change nothing                                    | --timeout soon | write a duration as 30s     |
      | No jobs               | I change nothing                                    | --jobs 0       | jobs must be at least 1     |
      | No repository         | I have deleted ".git"                               |                | is not in a git repository  |
      | No commit             | the repository has no commit                        |                | no commit                   |

  Scenario Outline: There is no <thing>
    Given I have run `planloom run ../plan.md`
    When I run `planloom <command> --json`
    Then it exits 5
    And its JSON has:
      | /error/kind | "not_found" |

    Examples:
      | thing                | command     |
      | such plan            | status xyz  |
      | such step to diff    | diff last 9 |
      | such step in the log | log last 9  |

  Scenario: Parsing needs no repository
    When I run `planloom parse plan.md --json` in the folder ".."
    Then its JSON has:
      | /format             | "checklist" |
      | /title              | "Write it"  |
      | /steps/0/done       | false       |
      | /steps/0/depends_on | []          |
