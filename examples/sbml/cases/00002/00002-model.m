(*

category:      Test
synopsis:      Constant inflow into a compartment of size 2: [A] = 1.5 t.
componentTags: Compartment, Reaction, Species
testTags:      Concentration, NonUnityCompartment
testType:      TimeCourse
levels:        3.2
generatedBy:   Analytic

*)
