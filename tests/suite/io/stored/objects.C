// Writes objects.root. The stored copy is from ROOT 6.40: root -l -b -q objects.C+
#include <ROOT/TIOFeatures.hxx>
#include <TArrayF.h>
#include <TClonesArray.h>
#include <TFile.h>
#include <TLorentzVector.h>
#include <TRef.h>
#include <TRefArray.h>
#include <TTree.h>
#include <bitset>
#include <map>
#include <set>

struct Point {
    float x = 0;
    short y = 0;
};

struct Tagged {
    int tag = 0;
};

struct Hit : Tagged {
    Point at;
    Double32_t charge = 0;  //[0,16,8]
    std::string label;
    std::vector<int> cells;
    char cov[2][2] = {};
};

struct Track : TObject {
    Float16_t pt = 0;
    TLorentzVector p4;
    TRef parent;
    TRefArray children;
    int n = 0;
    short *layers = nullptr;  //[n]
    ClassDefOverride(Track, 2);
};

struct Event : Tagged {
    TString title;
    TString words[2];
    char *text = nullptr;
    Point vertex;
    int n = 0;
    double *weights = nullptr;  //[n]
    Point *corners = nullptr;   //[n]
    Point *maybe = nullptr;
    std::vector<Hit> hits;
    std::map<std::string, std::vector<short>> cuts;
    std::set<int> ids;
    std::bitset<3> bits;
    TArrayF samples;
};

#ifdef __ROOTCLING__
#pragma link C++ class Point+;
#pragma link C++ class Tagged+;
#pragma link C++ class Hit+;
#pragma link C++ class Track+;
#pragma link C++ class Event+;
#pragma link C++ class std::vector<Point>+;
#pragma link C++ class std::vector<Hit>+;
#pragma link C++ class std::vector<std::vector<Point>>+;
#pragma link C++ class std::vector<TLorentzVector>+;
#pragma link C++ class std::map<std::string, std::vector<short>>+;
#pragma link C++ class std::vector<std::map<std::string, std::vector<short>>>+;
#pragma link C++ class std::pair<std::string, std::vector<short>>+;
#pragma link C++ class std::bitset<3>+;
#endif

void objects() {
    // Nothing is compressed, so that the fuzzer reaches every part.
    TFile file("objects.root", "RECREATE", "", 0);
    Event event;
    TClonesArray tracks("Track");
    TLorentzVector p4, *pointer = &p4;
    std::vector<TLorentzVector> p4s;
    std::vector<std::vector<Point>> nested;
    std::vector<std::map<std::string, std::vector<short>>> maps;
    struct { double x; int n; short v[2]; } list{};
    Double32_t steps, plain, many[2];
    Float16_t half, coarse;
    float pt[2];
    char name[4];
    double weights[2];
    short layers[2] = {7, 8};
    Point corners[2];
    event.weights = weights, event.corners = corners, event.text = name;

    TTree split("split", "");
    split.Branch("event", &event);
    split.Branch("dotted.", &event.vertex);
    split.Branch("tracks", &tracks);

    TTree whole("whole", "");
    whole.Branch("event", &event, 32000, 0);
    whole.Branch("hits", &event.hits, 32000, 0);
    whole.Branch("p4", &p4);
    whole.Branch("named", "TLorentzVector", &pointer, 32000, 0);
    whole.Branch("p4s", &p4s);
    whole.Branch("nested", &nested);
    whole.Branch("maps", &maps);

    TTree leaves("leaves", "");
    leaves.Branch("list", &list, "x/D:n/I:v[n]/S");
    leaves.Branch("outside", pt, "outside[n]/F");
    leaves.Branch("steps", &steps, "steps/d[-4,4,10]");
    leaves.Branch("plain", &plain, "plain/d");
    leaves.Branch("many", many, "many[2]/d[0,0,10]");
    leaves.Branch("half", &half, "half/f");
    leaves.Branch("coarse", &coarse, "coarse/f[0,8,3]");
    leaves.Branch("twice", &list.n, "twice/I");
    leaves.Branch("twice", &list.x, "twice/D");

    // Its baskets have no tables of entries, or tables of their sizes.
    TTree lean("lean", "");
    ROOT::TIOFeatures features;
    features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
    lean.SetIOFeatures(features);
    auto counter = lean.Branch("nJet", &event.n, "nJet/I");
    lean.Branch("Jet_pt", pt, "Jet_pt[nJet]/F");
    lean.Branch("name", name, "name/C");
    lean.Branch("event", &event);

    // The names of ATLAS's PHYSLITE.
    TTree dots("dots", "");
    std::vector<float> pts, etas;
    dots.Branch("JetsAuxDyn.pt", &pts);
    dots.Branch("JetsAuxDyn.eta_raw", &etas);
    dots.Branch("JetsAuxDyn.link", &nested);
    dots.Branch("InfoAuxDyn.run_number", &event.tag, "run_number/I");

    for (short entry = 0; entry < 5; entry++) {
        int count = (entry + 2) % 3;
        event.tag = -entry, event.n = list.n = count, list.x = entry / 4.;
        event.title = std::string(count, 't'), event.words[1] = std::to_string(entry);
        strcpy(name, std::string(count, 'a' + entry).c_str());
        event.vertex = {entry + .5f, entry};
        event.bits = entry;
        event.samples.Set(count);
        event.hits.clear(), event.cuts.clear(), event.ids.clear(), p4s.clear(), nested.clear();
        pts.clear(), etas.clear();
        for (auto track : tracks) static_cast<Track *>(track)->layers = nullptr;
        tracks.Delete();
        p4.SetXYZT(1, 2, 3, entry);
        steps = entry - 2.5, plain = entry + .25, many[0] = -entry - 1, many[1] = 1.5, half = -.75 * entry, coarse = entry;
        for (short at = 0; at < count; at++) {
            weights[at] = pt[at] = event.samples[at] = entry + .5 * at;
            list.v[at] = -at;
            corners[at] = {1, at};
            Hit hit;
            hit.tag = 10 * entry + at, hit.at = {.25, at}, hit.charge = entry + .5;
            hit.label = std::string(at, 'h'), hit.cells.assign(at + 1, entry), hit.cov[1][0] = -1;
            event.hits.push_back(hit);
            event.cuts[std::string(at + 1, 'c')].assign(at, entry);
            event.ids.insert(entry - at);
            p4s.push_back(p4);
            nested.emplace_back(at, event.vertex);
            pts.push_back(pt[at]), etas.push_back(at);
            auto track = static_cast<Track *>(tracks.ConstructedAt(at));
            track->pt = pt[at], track->p4 = p4, track->n = at + entry % 2, track->layers = layers;
            if (at > 0) track->parent = tracks[0], track->children.Add(tracks[0]);
        }
        maps = {event.cuts};
        for (auto tree : {&split, &whole, &leaves, &lean, &dots}) {
            tree->Fill();
            if (entry == 2) tree->FlushBaskets(false);
        }
        if (entry == 0) counter->FlushBaskets();
    }
    for (auto track : tracks) static_cast<Track *>(track)->layers = nullptr;
    file.Write();
}
