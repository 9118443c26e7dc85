Feature: Steps from a definition of done

  Scenario: 1. Lines that start with a dash
    Given the definition of done:
      """
      - Dig the bed
      - Sow the beans
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |

  Scenario: 2. Lines that start with a star
    Given the definition of done:
      """
      * Dig the bed
      * Sow the beans
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |

  Scenario: 3. Lines that start with a bullet
    Given the definition of done:
      """
      • Dig the bed
      • Sow the beans
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |

  Scenario: 4. Lines numbered with a full stop
    Given the definition of done:
      """
      1. Dig the bed
      2. Sow the beans
      10. Water them
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |
      | Water them    |

  Scenario: 5. Lines numbered with a bracket
    Given the definition of done:
      """
      1) Dig the bed
      2) Sow the beans
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |

  Scenario: 6. Blank lines are not steps
    Given the definition of done:
      """
      Dig the bed


      Sow the beans
      """
    When the strategize stub decides the steps
    Then the decisions are:
      | Dig the bed   |
      | Sow the beans |

  Scenario: 7. A mark with nothing after it
    Given the definition of done "- "
    When the strategize stub decides the steps
    Then the only decision is "Complete the plan objectives"

  Scenario: 8. The empty text
    Given the definition of done ""
    When the strategize stub decides the steps
    Then the only decision is "Complete the plan objectives"

  Scenario: 9. White space only
    Given the definition of done "  \n\t \n"
    When the strategize stub decides the steps
    Then the only decision is "Complete the plan objectives"

  Scenario: 10. One plain sentence
    Given the definition of done "The beans are in the ground."
    When the strategize stub decides the steps
    Then the only decision is "The beans are in the ground."
