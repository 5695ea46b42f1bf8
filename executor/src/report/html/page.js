
const report = JSON.parse(byId("report").textContent);
showHeader(report);
showTags(report.cases);
showMap(report.cases);
showTimeline(report);
const caseList = new CaseList(report.cases);
caseList.show();
addEventListener("hashchange", () => caseList.show());
