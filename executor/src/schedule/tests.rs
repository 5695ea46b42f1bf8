//! Runs the scheduler on random graphs, with events in a random order and faults of every kind.

use super::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Something that the scheduler has asked for, and that owes it an event.
enum Owed {
    Answer { action: ActionId, answer: Answer },
    Start(Placement),
    End(Placement),
    Finish(Placement),
    Resume(TargetId),
}

struct World {
    random: Rng,
    actions: Vec<ActionSpec>,
    targets: Vec<TargetSpec>,
    local_slots: usize,
    has_faults: bool,
    owed: Vec<Owed>,
    /// By the target that owns the slot, if one does.
    occupied: BTreeSet<(Option<TargetId>, usize)>,
    completed: BTreeSet<ActionId>,
    usable: BTreeSet<ActionId>,
    dead: BTreeSet<TargetId>,
    released: BTreeSet<TargetId>,
    fates: BTreeMap<CaseId, Fate>,
    is_stopped: bool,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let has_faults = random.u8(..4) > 0;
        let target = |_| TargetSpec {
            own_slots: random.bool().then(|| random.usize(1..4)),
            limit: (random.u8(..4) == 0).then(|| random.usize(1..3)),
            is_hidden: random.u8(..3) == 0,
        };
        let targets: Vec<_> = (0..1 + seed as usize % 4).map(target).collect();
        let mut cases = 0..;
        let action = |index: usize| {
            let needs: BTreeSet<_> =
                (0..random.usize(..3).min(index)).map(|_| random.usize(..index)).collect();
            let mut own: BTreeSet<_> = (0..2).map(|_| random.usize(..targets.len())).collect();
            own.retain(|_| !has_faults || random.u8(..8) > 0);
            ActionSpec {
                needs: needs.into_iter().collect(),
                cases: cases.by_ref().take(random.usize(..3)).collect(),
                targets: own.into_iter().collect(),
            }
        };
        let actions = (0..seed as usize % 40).map(action).collect();
        let (owed, occupied, completed, usable, dead, released, fates, is_stopped) =
            Default::default();
        let local_slots = random.usize(1..4);
        World {
            random,
            actions,
            targets,
            local_slots,
            has_faults,
            owed,
            occupied,
            completed,
            usable,
            dead,
            released,
            fates,
            is_stopped,
        }
    }

    fn is_faulty(&mut self, one_in: u8) -> bool {
        self.has_faults && self.random.u8(..one_in) == 0
    }

    fn usable(&mut self) -> Usable {
        if self.is_faulty(8) { Usable::No } else { Usable::Yes }
    }

    fn slot(&self, placement: &Placement) -> (Option<TargetId>, usize) {
        (self.targets[placement.target].own_slots.map(|_| placement.target), placement.slot)
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::LookUp { action, targets } => {
                    assert!(
                        self.actions[action].needs.iter().all(|need| self.usable.contains(need))
                    );
                    let answer = self.answer(targets);
                    self.owed.push(Owed::Answer { action, answer });
                }
                Effect::Run(placement) => {
                    let Placement { action, target, slot, .. } = placement;
                    assert!(!self.completed.contains(&action), "it runs twice");
                    assert!(self.actions[action].targets.contains(&target));
                    assert!(
                        !self.is_stopped
                            && !self.dead.contains(&target)
                            && !self.released.contains(&target)
                    );
                    assert!(slot < self.targets[target].own_slots.unwrap_or(self.local_slots));
                    assert!(self.occupied.insert(self.slot(&placement)), "a slot is overfilled");
                    self.owed.push(Owed::Start(placement));
                }
                Effect::Prefetch { action, .. } => assert!(!self.completed.contains(&action)),
                Effect::Conclude { case, fate } => {
                    assert!(self.fates.insert(case, fate).is_none(), "a second result")
                }
                Effect::Release(target) => assert!(self.released.insert(target)),
            }
        }
    }

    fn answer(&mut self, mut targets: Vec<TargetId>) -> Answer {
        let hidden: Vec<_> =
            targets.iter().copied().filter(|&target| self.targets[target].is_hidden).collect();
        match self.random.u8(..4) {
            0 => Answer::Settled(self.usable()),
            1 if !hidden.is_empty() => {
                Answer::Likely { targets: hidden, cost: Duration::from_secs(self.random.u64(..3)) }
            }
            _ => {
                targets.truncate(self.random.usize(1..3));
                Answer::Miss { targets }
            }
        }
    }

    fn next_events(&mut self) -> Vec<Event> {
        assert!(!self.owed.is_empty(), "it waits for nothing");
        if !self.is_stopped && self.is_faulty(200) {
            self.is_stopped = true;
            return vec![Event::Stop];
        }
        match self.owed.swap_remove(self.random.usize(..self.owed.len())) {
            Owed::Answer { action, answer } => {
                if matches!(answer, Answer::Settled(Usable::Yes)) {
                    self.usable.insert(action);
                }
                vec![Event::LookedUp { action, answer }]
            }
            Owed::Resume(target) => vec![Event::Resume(target)],
            Owed::Start(placement) => vec![self.start(placement)],
            Owed::End(placement) => {
                self.occupied.remove(&self.slot(&placement));
                self.owed.push(Owed::Finish(placement.clone()));
                vec![Event::SlotFreed(placement.action)]
            }
            Owed::Finish(Placement { action, target, .. }) => {
                let usable = self.usable();
                self.usable.extend((usable == Usable::Yes).then_some(action));
                let has_changed =
                    std::mem::take(&mut self.targets[target].is_hidden) || self.is_faulty(20);
                let finished = Event::Finished { action, attempt: Attempt::Settled(usable) };
                has_changed
                    .then_some(Event::BuildChanged(target))
                    .into_iter()
                    .chain([finished])
                    .collect()
            }
        }
    }

    fn start(&mut self, placement: Placement) -> Event {
        let Placement { action, target, .. } = placement;
        let attempt = if self.is_stopped {
            Attempt::Cancelled
        } else if self.is_faulty(6) {
            self.owed.push(Owed::Resume(target));
            Attempt::Busy
        } else if self.is_faulty(30) {
            self.dead.insert(target);
            Attempt::Unavailable
        } else {
            self.completed.insert(action);
            self.owed.push(Owed::End(placement));
            return Event::Started(action);
        };
        self.occupied.remove(&self.slot(&placement));
        Event::Finished { action, attempt }
    }

    fn depends_on(&self, action: ActionId, step: ActionId) -> bool {
        let mut reached = BTreeSet::from([action]);
        for other in (0..=action).rev() {
            if reached.contains(&other) {
                reached.extend(&self.actions[other].needs);
            }
        }
        reached.contains(&step)
    }
}

#[test]
fn every_case_gets_one_result_whatever_happens() {
    for seed in 0..4000 {
        let mut world = World::new(seed);
        let graph = Graph {
            actions: world.actions.clone(),
            targets: world.targets.clone(),
            local_slots: world.local_slots,
        };
        let (mut scheduler, effects) = Scheduler::start(graph);
        world.carry_out(effects);
        let mut events = 0;
        while !scheduler.is_finished() {
            for event in world.next_events() {
                events += 1;
                assert!(events < 10_000, "seed {seed} does not end");
                let effects = scheduler.handle(event);
                world.carry_out(effects);
            }
        }
        assert!(
            world.owed.iter().all(|owed| matches!(owed, Owed::Resume(_))),
            "seed {seed} ends early"
        );
        for (action, spec) in world.actions.iter().enumerate() {
            for case in &spec.cases {
                match world.fates[case] {
                    Fate::Settled(own) if own == action => {}
                    Fate::Settled(cause) | Fate::NoTarget(cause) => {
                        assert!(
                            world.has_faults
                                && world.depends_on(action, cause)
                                && !world.usable.contains(&cause)
                        );
                    }
                    Fate::Cancelled => {
                        assert!(world.is_stopped, "seed {seed} cancels without a stop")
                    }
                }
            }
        }
    }
}

fn runs(effects: &[Effect]) -> Vec<ActionId> {
    effects
        .iter()
        .filter_map(|effect| if let Effect::Run(run) = effect { Some(run.action) } else { None })
        .collect()
}

#[test]
fn a_hidden_target_runs_only_its_quickest_stored_action() {
    let action = |case| ActionSpec { needs: Vec::new(), cases: vec![case], targets: vec![0] };
    let targets = vec![TargetSpec { own_slots: Some(4), limit: None, is_hidden: true }];
    let (mut scheduler, _) =
        Scheduler::start(Graph { actions: (0..3).map(action).collect(), targets, local_slots: 1 });
    let mut likely = |action, seconds| {
        let answer = Answer::Likely { targets: vec![0], cost: Duration::from_secs(seconds) };
        runs(&scheduler.handle(Event::LookedUp { action, answer }))
    };
    assert_eq!([likely(0, 9), likely(1, 2), likely(2, 5)], [vec![], vec![], vec![1]]);
    assert_eq!(runs(&scheduler.handle(Event::Started(1))), [0; 0]);
}

#[test]
fn a_step_is_dropped_when_the_only_case_that_wants_it_is_blocked() {
    let action = |needs, cases| ActionSpec { needs, cases, targets: vec![0] };
    let actions = vec![action(vec![], vec![]), action(vec![], vec![]), action(vec![0, 1], vec![0])];
    let targets = vec![TargetSpec { own_slots: None, limit: None, is_hidden: false }];
    let (mut scheduler, _) = Scheduler::start(Graph { actions, targets, local_slots: 1 });
    for action in [0, 1] {
        scheduler.handle(Event::LookedUp { action, answer: Answer::Miss { targets: vec![0] } });
    }
    let effects =
        scheduler.handle(Event::Finished { action: 0, attempt: Attempt::Settled(Usable::No) });
    assert!(matches!(
        effects[..],
        [Effect::Conclude { case: 0, fate: Fate::Settled(0) }, Effect::Release(0)]
    ));
    assert!(scheduler.is_finished());
}
