//! What a heading says about the text below it.
//!
//! Tasks are found by the outline's structure. These words only tell what is no task.

use crate::import::status::{is_among, plain_words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    /// How to tell that the work is done.
    Criteria,
    /// What is not to be done now.
    Excluded,
    /// Commands that check every step.
    Commands,
    /// Explanation. A plain list here is no work, but a checkbox is.
    Background,
    Steps,
    /// Work that is done already.
    Finished,
    Other,
}

const LONGEST_HEADING: usize = 80;

const TOPICS: [(Topic, &str); 6] = [
    (Topic::Commands, "validation commands"),
    (
        Topic::Criteria,
        "acceptance|acceptance tests|definition of done|done when|dod|verification|verify|validation|\
         test plan|testing checklist|manual testing|manual tests|success metrics|quality gates|\
         deliverables|prerequisites|review checklist|post completion|criterios de aceptación|verificación|\
         critères d acceptation|vérification|akzeptanzkriterien|abnahmekriterien|verifikation|\
         critérios de aceitação|critérios de aceite|verificação|критерии приёмки|критерии приемки|\
         критерии готовности|проверка|验收标准|验收|验证|受け入れ条件|完了条件|検証",
    ),
    (
        Topic::Excluded,
        "out of scope|not in scope|non goals|nongoals|what we re not doing|won t do|nicht im umfang|risk|risks|risk assessment|\
         risk mitigation|questions|future|future work|future enhancements|future improvements|\
         future considerations|deferred|alternatives|alternatives considered|rollback|references|\
         fuera de alcance|riesgos|hors périmètre|risques|risiken|fora do escopo|riscos|риски|风险",
    ),
    (
        Topic::Background,
        "overview|summary|executive summary|introduction|background|context|purpose|goal|goals|objective|\
         objectives|motivation|problem|problems|problem statement|current state|scope|description|\
         architecture|design|decisions|design decisions|requirements|assumptions|conventions|notes|\
         technical details|tech stack|dependencies|glossary|appendix|conclusion|table of contents|\
         contents|files|resumen|contexto|objetivo|objetivos|contexte|objectif|objectifs|übersicht|\
         kontext|ziel|ziele|visão geral|обзор|контекст|цель|概述|背景|目标|概要|目的",
    ),
    (
        Topic::Steps,
        "steps|tasks|todo|todos|to do|to dos|plan|work|progress|action items|next steps|subtasks|\
         task list|task breakdown|implementation|implementation steps|implementation plan|\
         implementation tasks|implementation phases|phases|milestones|roadmap|changes|pasos|tareas|\
         étapes|tâches|schritte|aufgaben|tarefas|шаги|задачи|步骤|任务|实施步骤",
    ),
    (Topic::Finished, "done|completed|complete|finished|completed tasks|completed work"),
];

/// Words that may stand before or after a topic and leave it the same.
const QUALIFIERS: &str = "manual|automated|final|key|known|open|potential|global|overall|explicitly|checklist|steps|plan";

impl Topic {
    pub fn of(heading: &str) -> Self {
        let heading = heading.split(['(', ':', '（', '：']).next().unwrap_or_default();
        if heading.len() > LONGEST_HEADING {
            return Self::Other;
        }
        // Of "Risks and mitigations", the first part counts.
        let words = plain_words(heading.split(['&', '/', ',']).next().unwrap_or_default());
        let first = words.split(" and ").next().unwrap_or_default();
        let unqualified = first.split(' ').filter(|word| !is_among(word, QUALIFIERS));
        let unqualified = Vec::from_iter(unqualified).join(" ");
        let find = |phrase: &str| TOPICS.iter().find(|(_, phrases)| is_among(phrase, phrases));
        match find(first).or_else(|| find(&unqualified)) {
            Some((topic, _)) => *topic,
            None if is_criteria(&unqualified) => Self::Criteria,
            None => Self::Other,
        }
    }

    /// Whether even a checkbox under it is no step.
    pub fn is_aside(self) -> bool {
        matches!(self, Self::Criteria | Self::Excluded | Self::Commands)
    }
}

/// "Search criteria" may be a feature, so the word before counts.
fn is_criteria(words: &str) -> bool {
    let Some(kind) = words.strip_suffix("criteria") else { return false };
    let kinds =
        "|acceptance|success|exit|completion|done|verification|validation|quality|test|pass";
    is_among(kind.split_whitespace().next_back().unwrap_or_default(), kinds)
}
