Feature: Independent steps that change the same file
  The later step runs again on top of the earlier one, and spends no retry.
  So the finished files do not depend on the number of jobs.

  Background:
    Given a directory sandbox, with changesets in memory
    And 0 retries

  Scenario Outline: Two steps clash, at <jobs> jobs
    Given <jobs> jobs
    And the steps:
      | step | after | does          |
      | ann  |       | signs card    |
      | bob  |       | signs card    |
      | cy   |       | signs receipt |
    When the host runs the plan
    Then the finished files are:
      | card    | ann;bob; |
      | receipt | cy;      |
    And the record shows:
      | step | attempts | failures |
      | ann  | 1        | 0        |
      | bob  | 2        | 0        |
      | cy   | 1        | 0        |
    And the second attempt of "bob" was told "conflicts with step ann in card"
    And the second attempt of "bob" was shown its own diff, with "+bob;"

    Examples:
      | jobs |
      | 1    |
      | 4    |

  Scenario Outline: Three steps clash, and others build on them, at <jobs> jobs
    Given <jobs> jobs
    And the steps:
      | step | after       | does          |
      | ann  |             | signs card    |
      | bob  |             | signs card    |
      | cy   |             | signs card    |
      | di   | bob         | signs receipt |
      | ed   | ann, cy, di | signs card    |
    When the host runs the plan
    Then the plan is complete
    And the finished files are:
      | card    | ann;bob;cy;ed; |
      | receipt | di;            |

    Examples:
      | jobs |
      | 1    |
      | 4    |
